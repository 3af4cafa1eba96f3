add_executable(across_test main.cpp results_test.cpp errors_test.cpp)
ksscan_test_target(across_test)
target_link_libraries(across_test PRIVATE GTest::gtest)

foreach(ranks IN ITEMS 1 2 3 5)
  ksscan_add_mpi_test(mpi.ranks${ranks} ${ranks} across_test --gtest_brief=1)
endforeach()
