file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mpi_test ${sources})
ksscan_test_target(mpi_test)
target_link_libraries(mpi_test PRIVATE GTest::gtest)

foreach(ranks IN ITEMS 1 2 3 5)
  ksscan_add_mpi_test(mpi.ranks${ranks} ${ranks} mpi_test --gtest_brief=1)
endforeach()
