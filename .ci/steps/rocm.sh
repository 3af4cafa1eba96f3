# The step `rocm` of .ci/run: compiles the library and a user's calls to assembly with the Clang of
# each supported ROCm, and checks that assembly. Upstream Clang stands in for AMD's builds of it.

rocm=$cache/rocm

# Clang cannot read the device libraries of a later LLVM, so each version has its own.
need_rocm() {
  conda_prefix "$rocm/clang" clang-18 clang-19 clang-22 rocm-device-libs=6.4
  extract "$rocm/6.0" trixie rocm-device-libs-17
  extract "$rocm/7.2" 'sid experimental' --target-release experimental \
    libamdhip64-dev librocprim-dev rocm-device-libs-22
}

# check_rocm CLANG-VERSION ARCHITECTURES DEVICE-LIBRARIES [FLAG...]
check_rocm() {
  local arch target sums=build/rocm/sums.s calls=build/rocm/callers.s
  # Takes the further arguments of one compilation from each line of standard input. Clang 18
  # and 19 are older than the root's newest libstdc++.
  local compile=(in_root xargs -L1 -P "$jobs" ccache "$rocm/clang/bin/clang-$1" --no-default-config
    -x hip -std=c++20 -O3 "${warnings[@]}" -Wpedantic
    --gcc-install-dir="/usr/lib/gcc/$(uname -m)-linux-gnu/13"
    --rocm-device-lib-path="$3" "${@:4}"
    -isystem tools/kokkos_config -isystem /usr/include/kokkos -I build/rocm/include)
  for arch in $2; do
    echo "Clang $1, $arch"
    target=(--offload-arch="$arch" -DKOKKOS_ARCH_AMD_GPU="\"$arch\"" -DKOKKOS_ARCH_AMD_"${arch^^}")
    printf '%s -o %s\n' "$gpu_sums" "$sums" unit_tests/gpu/rocm/callers.cpp "$calls" |
      "${compile[@]}" "${target[@]}" --cuda-device-only -S
    in_root python3 -B tools/check_isa.py --quiet --tuned "$sums" "$calls"
  done
  echo "Clang $1, host"
  printf '%s\n' unit_tests/gpu/rocm/{callers,lds}.cpp | "${compile[@]}" "${target[@]}" --cuda-host-only -fsyntax-only
}

# count_instructions ARCHITECTURE: prints the counts of the root's Clang, and fails over their limits.
count_instructions() {
  local name compile=(in_root ccache clang++-21 -x hip -std=c++20 "${warnings[@]}"
    --offload-arch="$1" -DKOKKOS_ARCH_AMD_GPU="\"$1\"" -DKOKKOS_ARCH_AMD_"${1^^}"
    -isystem tools/kokkos_config -isystem /usr/include/kokkos -I build/rocm/include)
  for name in counted rocprim_scan; do
    "${compile[@]}" -O3 --cuda-device-only -S "unit_tests/gpu/rocm/$name.cpp" -o "build/rocm/$name.s"
  done
  "${compile[@]}" --cuda-host-only -c unit_tests/gpu/rocm/counted.cpp -o build/rocm/counted.o
  in_root clang++-21 build/rocm/counted.o -no-pie -Wl,--unresolved-symbols=ignore-all -o build/rocm/counted
  in_root build/rocm/counted >build/rocm/counted.json
  echo "Clang 21, $1"
  in_root python3 -B tools/count_instructions.py build/rocm/{counted.s,counted.json,rocprim_scan.s}
}

# Clang 18 is that of ROCm 6.2 and 6.3, and Clang 19 that of 6.4. Both get the root's HIP and
# rocPRIM, which are from 6.4.
step_rocm() {
  local arch each='gfx90a gfx942 gfx1100'
  need_rocm
  link_headers rocm
  for arch in $(either gfx942 'gfx90a gfx942'); do count_instructions "$arch"; done
  check_rocm 18 "$(either gfx1100 "$each")" "$rocm/6.0/lib/llvm-17/lib/clang/17/amdgcn/bitcode" \
    --rocm-path=/usr
  check_rocm 19 "$(either gfx942 "$each")" "$rocm/clang/lib/amdgcn/bitcode" --rocm-path=/usr
  check_rocm 22 "$(either gfx950 "$each gfx950")" \
    "$rocm/7.2/lib/llvm-22/lib/clang/22/amdgcn/bitcode" \
    --rocm-path="$rocm/7.2" -isystem "$rocm/7.2/include"
}
