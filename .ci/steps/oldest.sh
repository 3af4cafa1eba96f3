# The steps `oldest` and `glibc` of .ci/run, which build with the oldest supported dependencies.

step_oldest() {
  need_trilinos
  # Trilinos' libraries have no run path, and Debian's GoogleTest needs the newest libstdc++.
  local toolchain=(-DCMAKE_CXX_COMPILER=g++-13 -DCMAKE_PREFIX_PATH="$trilinos"
    -DCMAKE_EXE_LINKER_FLAGS=-Wl,--disable-new-dtags -DCMAKE_CXX_STANDARD_LIBRARIES=-l:libstdc++.so.6)
  configure oldest "${toolchain[@]}" -Dksscan_ENABLE_DEVELOPER_TESTS=ON -DBUILD_SHARED_LIBS=ON \
    -Dksscan_ENABLE_{TESTS,EXAMPLES,KOKKOS_KERNELS}=ON
  if $all; then
    build_and_test build/oldest '' --label-exclude 'large|compile'
  else
    build build/oldest {arguments,sparse}_test doc_blocks example_assemble
    run_ctest build/oldest --tests-regex '[.](arguments|sparse|assemble)$'
  fi
  consume_moved oldest "${toolchain[@]}"
}

# Compiles and links the libraries against the glibc of RHEL 8, with GCC 12. The root's Kokkos needs
# a newer one, so nothing runs.
step_glibc() {
  local cpu prefix=$cache/glibc platform=linux-64
  cpu=$(uname -m)
  [ "$cpu" = x86_64 ] || platform=linux-$cpu
  conda_prefix "$prefix" "gxx_impl_$platform=12" "sysroot_$platform=2.28"
  configure glibc -DCMAKE_CXX_COMPILER="$prefix/bin/$cpu-conda-linux-gnu-g++" \
    -DKokkos_DIR="/usr/lib/$cpu-linux-gnu/cmake/Kokkos" -Dksscan_ENABLE_HIGHWAY=OFF \
    -Dksscan_ENABLE_C_INTERFACE=ON -DBUILD_SHARED_LIBS=ON -DCMAKE_SHARED_LINKER_FLAGS=-Wl,-z,defs
  build build/glibc $(either ksscan all)
}
