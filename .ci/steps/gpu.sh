# The steps `hip` and `cuda` of .ci/run.

gpu_sums=src/impl_gpu/sums.cpp
gfx90a=(-x hip --offload-arch=gfx90a -DKOKKOS_ARCH_AMD_GPU='"gfx90a"' -DKOKKOS_ARCH_AMD_GFX90A)

# link_headers NAME: makes the headers appear as build/NAME/include/ksscan.
link_headers() { mkdir -p "build/$1/include" && ln -sfn "$here/src" "build/$1/include/ksscan"; }

# callers NAME: lists files with a user's lambda, a scan in a kernel, segments and the C interface.
# It writes one part of that interface's kernels into build/NAME, as its build does.
callers() {
  printf '%s\n' '#include <ksscan/bindings/typed.hpp>' \
    'template struct ksscan::impl::KernelPart<9>;' >"build/$1/c_kernels.cpp"
  echo examples/{compact,fused_column}.cpp src/bindings/{kernel_list,passes,schedule}.cpp
  ! $all || echo examples/csr_rows.cpp "build/$1/c_kernels.cpp" src/bindings/{c_interface,request}.cpp
}

# compile_for_gpu NAME KOKKOS COMMAND...: runs a command that compiles, with the headers in KOKKOS
# switched to the back end of its compiler.
compile_for_gpu() {
  "${@:3}" -std=c++20 -O3 -isystem tools/kokkos_config -isystem "$2" -I "build/$1/include" \
    -o /dev/null -c
}

# The sample builds part of what `./dev test hip` does, in the same folders.
step_hip() {
  local emulated=build/debian-hip/unit_tests/gpu
  if $all; then
    ./dev test hip -Dksscan_ENABLE_WERROR=ON
  else
    configure debian-hip -Dksscan_ENABLE_{TESTS,HIP_EMULATION}=ON
    build build/debian-hip ksscan_on_{gfx90a,gfx1100}-configure
    build $emulated/gfx90a {indexed,gpu,emulated}_test careless tile_from_block_index
    run_ctest $emulated/gfx90a \
      --tests-regex '[.](indexed|gpu|emulated|isa[.](sums|finds_faults)|tile_from_block_index)$'
    build_and_test $emulated/gfx1100 in_kernel
  fi
  link_headers hipcc
  callers hipcc | compile_for_gpu hipcc /usr/include/kokkos in_root xargs -n1 -P "$jobs" hipcc \
    "${gfx90a[@]}" "${warnings[@]}" -Wpedantic -Wno-unused-command-line-argument
  # The emulator has no MPI, and `across` gives the kernels problems that no other call does.
  compile_for_gpu hipcc /usr/include/kokkos in_root hipcc "${gfx90a[@]}" --cuda-host-only \
    -fsyntax-only -w -I unit_tests -isystem "/usr/lib/$(uname -m)-linux-gnu/mpich/include" \
    unit_tests/mpi/{numbering,results}_test.cpp
}

# Outside the root, whose C library is too new for nvcc.
step_cuda() {
  local nvcc
  nvcc=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v nvcc) || {
    echo "step not run: nvcc is not installed"
    return
  }
  link_headers nvcc
  { echo "$gpu_sums" && callers nvcc; } |
    compile_for_gpu nvcc "$root/usr/include/kokkos" xargs -n1 -P "$jobs" "$nvcc" -x cu -arch=sm_90 \
      --extended-lambda -DKOKKOS_ARCH_HOPPER{,90} -DKOKKOS_ARCH_NVIDIA_GPU=90 \
      --Werror all-warnings -Xcompiler "${warnings[*]}"
}
