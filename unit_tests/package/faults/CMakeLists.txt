add_library(faulty_calls OBJECT EXCLUDE_FROM_ALL faulty_calls.cpp)
ksscan_kokkos_target(faulty_calls)
set_target_properties(faulty_calls PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # it must not compile
target_compile_options(faulty_calls PRIVATE -w $<$<CXX_COMPILER_ID:Clang,AppleClang>:-ferror-limit=0>)
add_test(NAME package.faults
         COMMAND ${CMAKE_COMMAND} -DBUILD=${CMAKE_BINARY_DIR} -DCONFIG=$<CONFIG>
                 -DFAULTS=${PROJECT_SOURCE_DIR}/src/arguments/faults.hpp
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
# Its cost makes ctest start it first, beside the quick tests.
set_tests_properties(package.faults PROPERTIES LABELS compile COST 100)
