option(ksscan_BENCHMARK_PEERS "Compare with other libraries as well as with a copy" ON)
set(ksscan_BENCHMARK_CUB "" CACHE PATH
    "A folder holding cub/, thrust/ and cuda/, to compare with in place of the CUDA toolkit's")

find_package(benchmark 1.7 REQUIRED)

include_directories(.)

# Each file in cases/ registers its cases itself.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS harness/*.cpp cases/*.cpp)
add_executable(ksscan_bench ${sources})
target_link_libraries(ksscan_bench PRIVATE benchmark::benchmark)
if(TARGET ksscan::c)
  target_link_libraries(ksscan_bench PRIVATE ksscan::c)
  target_compile_definitions(ksscan_bench PRIVATE KSSCAN_BENCH_C_INTERFACE)
endif()

if(ksscan_BENCHMARK_PEERS)
  target_sources(ksscan_bench PRIVATE peers/kokkos_scan.cpp peers/kokkos_team.cpp)
  if(Kokkos_ENABLE_CUDA)
    set(cub peers/cub_block.cpp peers/cub_by_key.cpp peers/cub_scan.cpp peers/cub_segmented.cpp)
    target_sources(ksscan_bench PRIVATE ${cub})
    set_source_files_properties(${cub} PROPERTIES INCLUDE_DIRECTORIES "${ksscan_BENCHMARK_CUB}")
  elseif(Kokkos_ENABLE_HIP)
    target_sources(ksscan_bench PRIVATE peers/rocprim.cpp)
  elseif(NOT Kokkos_ENABLE_SYCL)
    target_sources(ksscan_bench PRIVATE peers/serial.cpp)
    find_package(TBB 2021 CONFIG QUIET)
    if(TBB_FOUND AND LINUX)
      target_sources(ksscan_bench PRIVATE peers/tbb.cpp)
      target_link_libraries(ksscan_bench PRIVATE TBB::tbb)
    endif()
  endif()
  if(ksscan_ENABLE_KOKKOS_KERNELS)
    target_sources(ksscan_bench PRIVATE peers/kokkos_kernels.cpp)
  endif()
endif()
ksscan_kokkos_target(ksscan_bench)

add_test(NAME bench_smoke COMMAND ksscan_bench --size=16 --rounds=1 --shapes=40)

# For owners of AMD GPUs; see docs/amd.md.
if(Kokkos_ENABLE_HIP)
  add_executable(ksscan_hip_sweep EXCLUDE_FROM_ALL
    harness/main.cpp harness/race.cpp cases/dense.cpp cases/entries/sum.cpp
    peers/rocprim.cpp peers/hip_sweep.cpp)
  target_link_libraries(ksscan_hip_sweep PRIVATE benchmark::benchmark)
  ksscan_kokkos_target(ksscan_hip_sweep)
  add_custom_target(ksscan_tune_hip USES_TERMINAL VERBATIM
    COMMAND ksscan_hip_sweep "--benchmark_filter=^sum/(float|double|bf16)/(line|rows_1000|rows_131072|strided_1000|strided_65536)/")
endif()
