find_package(benchmark 1.7 REQUIRED)

add_executable(ksscan_bench
  main.cpp
  race.cpp
  dense_cases.cpp
  irregular_cases.cpp
  ksscan_irregular.cpp
  ksscan_max.cpp
  ksscan_sum.cpp
  ksscan_user_op.cpp
)
target_link_libraries(ksscan_bench PRIVATE benchmark::benchmark)
ksscan_kokkos_target(ksscan_bench)

add_test(NAME bench_smoke COMMAND ksscan_bench --size=16 --rounds=1)
