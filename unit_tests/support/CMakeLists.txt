# The serial reference and the lists of cases, which need no Kokkos.
set(plain case.cpp case_lists.cpp trial.cpp)
add_library(ksscan_test_cases STATIC ${plain})
target_compile_features(ksscan_test_cases PUBLIC cxx_std_20)
ksscan_warnings(ksscan_test_cases)

# A main() that starts Kokkos, for the programs that have none of their own.
add_library(ksscan_test_main STATIC main.cpp)
ksscan_test_target(ksscan_test_main)
target_link_libraries(ksscan_test_main PUBLIC GTest::gtest)

# The kernels that run<Kind> needs. They are slow to compile, so only the tests that call it link them.
file(GLOB runs CONFIGURE_DEPENDS runs/*.cpp)
add_library(ksscan_test_runs STATIC ${runs} subjects.cpp)
ksscan_test_target(ksscan_test_runs)
target_link_libraries(ksscan_test_runs PUBLIC ksscan_test_support)

# Moves cases to the device, and reports their results.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources main.cpp subjects.cpp ${plain})
add_library(ksscan_test_support STATIC ${sources})
ksscan_test_target(ksscan_test_support)
target_link_libraries(ksscan_test_support PUBLIC ksscan_test_cases ksscan_test_main)
