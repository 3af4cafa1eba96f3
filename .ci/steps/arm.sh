# The step `arm` of .ci/run: cross-builds the library for AArch64, and tests its NEON kernels under
# qemu.

arm=$cache/arm64

need_arm() {
  architecture=arm64 extract "$arm" sid '?name("^libkokkos(-dev|[0-9.]+)$")' \
    '?name("^libhwy(-dev|[0-9].*)$") ?not(?virtual)' libgtest-dev
  add_kokkos_archives "$arm/lib/aarch64-linux-gnu"
  # Debian's Kokkos names its headers by an absolute path, where the root has those for this CPU.
  sed -i "s|\"/usr/include/kokkos|\"$arm/include/kokkos|" \
    "$arm/lib/aarch64-linux-gnu/cmake/Kokkos/KokkosTargets.cmake"
}

# Emulation is slow, so only the tests of the SIMD kernels run.
step_arm() {
  local qemu=(in_root qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu
    -E LD_LIBRARY_PATH="$arm/lib/aarch64-linux-gnu" -E OMP_PROC_BIND=false -E OMP_WAIT_POLICY=passive)
  local program programs=(host_path_test $(either "" reproducible_test))
  need_arm
  configure arm -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_CXX_FLAGS=-O1 -DCMAKE_PREFIX_PATH="$arm" \
    -DCMAKE_REQUIRE_FIND_PACKAGE_hwy=ON -Dksscan_ENABLE_TESTS=ON
  build build/arm "${programs[@]}"
  for program in "${programs[@]}"; do
    "${qemu[@]}" "build/arm/unit_tests/$program" --gtest_brief=1
  done
}
