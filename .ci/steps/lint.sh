# The steps `lint` and `tidy` of .ci/run. Both take all the code, in a sample too.

step_lint() {
  need_python
  git ls-files '*.[ch]pp' '*.[ch]' | in_root xargs clang-format-21 --dry-run --Werror
  "$python/bin/ruff" check --no-cache
  "$python/bin/ruff" format --no-cache --check
  git ls-files '*.py' | xargs "$python/bin/mypy" --cache-dir "$cache/mypy"
}

# tidy FILE... -- FLAG...: runs clang-tidy on the files in parallel.
tidy() {
  local files=()
  while [ "$1" != -- ]; do files+=("$1") && shift; done
  printf '%s\n' "${files[@]}" | in_root xargs -P "$jobs" -I{} clang-tidy-21 -quiet {} "$@"
}

step_tidy() {
  need_python
  configure tidy -DCMAKE_CXX_COMPILER=clang++-21 -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -Dksscan_ENABLE_{TESTS,EXAMPLES,BENCHMARKS,MPI,PYTHON,XLA}=ON \
    -DPython_EXECUTABLE="$python/bin/python"
  in_root run-clang-tidy-21 -quiet -p build/tidy -j "$jobs" "^$here/(?!build/).*[.]c(pp)?$|/Unity/"

  # That build has neither Kokkos Kernels nor a GPU.
  need_trilinos
  local flags=(-std=c++20 -I build/tidy/include -I unit_tests -I perf_tests -I tools)
  tidy examples/assemble.cpp unit_tests/package/sparse_test.cpp -- "${flags[@]}" \
    -isystem"$trilinos"/include/{kokkos,trilinos}
  tidy "$gpu_sums" examples/fused_column.cpp unit_tests/gpu/{.,emulated,rocm}/*.cpp \
    tools/emulator/kokkos_hip.cpp perf_tests/peers/{hip_sweep,rocprim}.cpp -- "${flags[@]}" \
    "${gfx90a[@]}" --cuda-host-only -DKSSCAN_EMULATED -fopenmp -isystem tools/kokkos_config \
    -isystem /usr/include/kokkos
  tidy tools/emulator/{device,intrinsics,memory,scheduler,streams,wave}.cpp -- -std=c++20 \
    -D__HIP_PLATFORM_AMD__ -DKSSCAN_EMULATED_ARCH='"gfx90a"'
}
