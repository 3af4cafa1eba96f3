# The steps of .ci/run that take the build of `./dev test`: `tests` and `package`.

step_tests() {
  local flag
  for flag in avx2 avx512bw; do
    grep -qw $flag /proc/cpuinfo || echo "not run: the kernels that need $flag, which this CPU lacks"
  done
  mkdir -p build
  flock build/debian.lock ./dev test -Dksscan_ENABLE_WERROR=ON
}

step_package() {
  mkdir -p build && exec 7>build/debian.lock && flock 7
  [ -d build/debian ] || ./dev test -Dksscan_ENABLE_WERROR=ON
  build build/debian ksscan ksscan_c
  consume_moved debian

  in_root cpack --config build/debian/CPackConfig.cmake -B "$scratch/cpack"
  mkdir "$scratch/archive-prefix"
  tar -xf "$scratch"/cpack/ksscan-*.tar.gz --strip-components=1 -C "$scratch/archive-prefix"
  consume archive -Dksscan_ROOT="$scratch/archive-prefix"

  git clone --quiet "file://$here" "$scratch/clone"
  consume subdirectory -DKSSCAN_SOURCE="$scratch/clone" -Dksscan_ENABLE_HIGHWAY=OFF
}
