# The steps `sanitize` and `threads` of .ci/run, which run tests under Clang's sanitizers.

# configure_sanitized NAME FLAG...
configure_sanitized() {
  configure "$1" -DCMAKE_CXX_COMPILER=clang++-21 -Dksscan_ENABLE_TESTS=ON \
    -DCMAKE_REQUIRE_FIND_PACKAGE_hwy=ON -DCMAKE_CXX_FLAGS="-O1 ${*:2}"
}

# Instrumented code is slow to compile, so UBSan leaves out checks that ASan mostly covers.
step_sanitize() {
  configure_sanitized sanitize -fsanitize=address,undefined -fno-sanitize=null,object-size,vptr \
    -fno-sanitize-recover=all -fsanitize-address-outline-instrumentation
  LSAN_OPTIONS=suppressions=$here/.ci/leaks.supp build_and_test build/sanitize \
    "$(either 'host indexed' '')" --exclude-regex 'threads[17]' --label-exclude large
}

# Archer, in LLVM's OpenMP runtime, tells ThreadSanitizer how that runtime synchronises.
step_threads() {
  local program programs=(host_{scheduler,threads}_test)
  configure_sanitized threads -fsanitize=thread -gline-tables-only
  build build/threads "${programs[@]}"
  for program in "${programs[@]}"; do
    in_root env OMP_NUM_THREADS=3 OMP_PROC_BIND=false OMP_WAIT_POLICY=passive \
      OMP_TOOL_LIBRARIES=/usr/lib/llvm-21/lib/libarcher.so \
      TSAN_OPTIONS=ignore_noninstrumented_modules=1 "build/threads/unit_tests/$program" --gtest_brief=1
  done
}
