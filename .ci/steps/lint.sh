# The steps `lint` and `tidy` of .ci/run. Both take all the code, in a sample too.

step_lint() {
  need_python
  git ls-files '*.[ch]pp' '*.[ch]' | in_root xargs clang-format-21 --dry-run --Werror
  # nvcc 13 gives such a struct one layout on the host and another on the device.
  if git grep -n no_unique_address src; then die "make that empty member a base class"; fi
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

# as_one FILE...: prints a source file that holds these, each in a namespace of its own. Most of the
# time for a small file goes to Kokkos's headers, which this reads once.
as_one() {
  local file
  echo '// NOLINTBEGIN(readability-duplicate-include)'
  grep -hE '^#(if|el|endif|include)' "$@"
  echo '// NOLINTEND(readability-duplicate-include)'
  for file; do
    echo "namespace ${file//[^a-z0-9]/_} {"
    sed -n 's/^namespace \(bench::.*\) {$/namespace \1 { using namespace ::\1; }/p' "$file"
    printf 'using namespace ::bench;\n#include "%s"\n}\n' "$here/$file"
  done
}

step_tidy() {
  local flags=(-std=c++20 -I build/tidy/include -I examples -I unit_tests -I perf_tests -I tools)
  local small=($(git ls-files 'perf_tests/cases/*.cpp' ':(glob)examples/*.cpp' ':!*/assemble.cpp')
    perf_tests/peers/{kokkos_scan,kokkos_team,serial,tbb}.cpp)
  need_python
  configure tidy -DCMAKE_CXX_COMPILER=clang++-21 -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -Dksscan_ENABLE_{TESTS,EXAMPLES,BENCHMARKS,MPI,PYTHON,XLA}=ON \
    -DPython_EXECUTABLE="$python/bin/python"
  in_root run-clang-tidy-21 -quiet -p build/tidy -j "$jobs" \
    "^$here/(?!build/|$(IFS='|' && echo "${small[*]}")).*[.]c(pp)?$|/Unity/"
  as_one "${small[@]}" >build/tidy/small_files.cpp
  tidy build/tidy/small_files.cpp -- "${flags[@]}" "${warnings[@]}" -Wno-return-type -fopenmp \
    -isystem /usr/include/kokkos -isystem "/usr/lib/$(uname -m)-linux-gnu/mpich/include"

  # That build has neither Kokkos Kernels nor a GPU.
  need_trilinos
  tidy examples/assemble.cpp unit_tests/package/sparse_test.cpp -- "${flags[@]}" \
    -isystem"$trilinos"/include/{kokkos,trilinos}
  tidy "$gpu_sums" examples/fused_column.cpp unit_tests/gpu/{.,emulated,rocm}/*.cpp \
    tools/emulator/kokkos_hip.cpp perf_tests/peers/{hip_sweep,rocprim}.cpp -- "${flags[@]}" \
    "${gfx90a[@]}" --cuda-host-only -DKSSCAN_EMULATED -fopenmp -isystem tools/kokkos_config \
    -isystem /usr/include/kokkos
  tidy tools/emulator/{device,intrinsics,memory,scheduler,streams,wave}.cpp -- -std=c++20 \
    -D__HIP_PLATFORM_AMD__ -DKSSCAN_EMULATED_ARCH='"gfx90a"'
}
