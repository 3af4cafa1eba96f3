# The step `oldest` of .ci/run, which builds with the oldest supported dependencies.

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
