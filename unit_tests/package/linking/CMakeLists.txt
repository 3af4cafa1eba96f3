# Programs whose files or shared libraries each have scans of their own.
add_executable(fast_math_test fast_math.cpp fast_math_test.cpp)
ksscan_kokkos_target(fast_math_test)
target_link_libraries(fast_math_test PRIVATE ksscan_test_support)
set_source_files_properties(fast_math.cpp PROPERTIES COMPILE_OPTIONS "-ffast-math;-w")
add_test(NAME package.fast_math COMMAND fast_math_test --gtest_brief=1)

# Plugins can share a Kokkos only if that is a shared library.
get_target_property(kokkos_type Kokkos::kokkoscore TYPE)
if(kokkos_type STREQUAL "SHARED_LIBRARY")
  add_library(plugin_code OBJECT plugin.cpp)
  ksscan_test_target(plugin_code)
  foreach(plugin IN ITEMS first_plugin second_plugin)
    add_library(${plugin} MODULE $<TARGET_OBJECTS:plugin_code>)
    target_link_libraries(${plugin} PRIVATE ksscan::ksscan)
  endforeach()
  add_executable(plugin_host plugin_host.cpp)
  ksscan_test_target(plugin_host)
  add_test(NAME package.plugins
           COMMAND plugin_host $<TARGET_FILE:first_plugin> $<TARGET_FILE:second_plugin>)
endif()
