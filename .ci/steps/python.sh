# The steps `wheel` and `pip` of .ci/run, which install the package as users do, and test it outside
# the checkout.

pip_install=(-m pip install --quiet --root-user-action=ignore --no-index --no-build-isolation
  --no-deps --no-cache-dir --target)
pytest=(-B -m pytest -q -rs -p no:cacheprovider)

# Tests the wheel outside the root, where there is no Kokkos.
step_wheel() {
  local run=(env -C "$scratch" PYTHONPATH="$scratch/wheel" OMP_WAIT_POLICY=passive
    TORCHINDUCTOR_CACHE_DIR="$cache/inductor" "$python/bin/python")
  ./dev wheel -Dksscan_ENABLE_WERROR=ON
  need_python
  "$python/bin/python" "${pip_install[@]}" "$scratch/wheel" build/wheel/*.whl
  # Whatever it loads from elsewhere must be part of any Linux.
  ldd "$scratch"/wheel/ksscan/*.so | grep -F '=>' | grep -Fv "=> $scratch/wheel/" |
    grep -Ev '^\s*lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so' && die "the wheel lacks those libraries"
  readelf --version-info "$scratch"/wheel/ksscan{,.libs}/*.so* |
    grep -E 'Name: GLIBC(_2\.(2[5-9]|[3-9][0-9])|XX_3\.4\.(2[3-9]|3[0-9]))' &&
    die "the wheel needs a newer system than its tag says"

  "${run[@]}" -c 'import distributed, jax, torch'  # without them, their tests would be skipped
  "${run[@]}" "${pytest[@]}" "$here/unit_tests/bindings/python" -m "$(either 'not slow' '')"
  "${run[@]}" -B "$here/examples/lru.py"
}

# pip_build NAME ARG...: builds with the root's Kokkos and the objects of the step `tests`, which
# ccache has, and installs into $scratch/NAME.
pip_build() {
  in_root env SKBUILD_BUILD_DIR=build/pip \
    SKBUILD_CMAKE_DEFINE='CMAKE_CXX_COMPILER_LAUNCHER=ccache;ksscan_ENABLE_WERROR=ON' \
    "$python/bin/python" "${pip_install[@]}" "$scratch/$1" "${@:2}"
}

step_pip() {
  local log=$scratch/no-kokkos.log
  need_python
  pip_build none -Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_Kokkos=ON "$here" >"$log" 2>&1 &&
    die "pip did without Kokkos"
  rm -r build/pip  # its cache would keep that setting
  grep -q 'Kokkos_ROOT=' "$log" || { cat "$log" && die "pip does not say how to get Kokkos"; }

  git clone --quiet --bare "file://$here" "$scratch/ksscan.git"
  pip_build git "git+file://$scratch/ksscan.git"
  in_root env -C "$scratch" PYTHONPATH="$scratch/git" OMP_WAIT_POLICY=passive "$python/bin/python" \
    "${pytest[@]}" "$here/unit_tests/bindings/python"/test_{results,process}.py \
    -k 'NumPy or kokkos_session'
}
