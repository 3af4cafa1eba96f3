# The scans inside a kernel.
add_executable(in_kernel_test block_test.cpp calls_test.cpp line_test.cpp wave_test.cpp
                              ../support/main.cpp)
ksscan_test_target(in_kernel_test)
target_include_directories(in_kernel_test PRIVATE ..)
target_link_libraries(in_kernel_test PRIVATE GTest::gtest)

add_test(NAME ${prefix}.in_kernel COMMAND in_kernel_test --gtest_brief=1)
set_tests_properties(${prefix}.in_kernel PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=3;${test_environment}")
