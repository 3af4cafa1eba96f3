# The step `python` of .ci/run: installs the package with pip as users do, and tests it outside the
# checkout. The builds use the prefix's own tools, and get their objects from ccache.

# with_pip COMMAND...: runs a command that builds the package, from any folder under /tmp.
with_pip() {
  in_root env SKBUILD_BUILD_DIR=build/pip \
    SKBUILD_CMAKE_DEFINE='CMAKE_CXX_COMPILER_LAUNCHER=ccache;ksscan_ENABLE_WERROR=ON' "$@"
}

# pip_install NAME ARG...: installs into $scratch/NAME.
pip_install() {
  with_pip "$python/bin/python" -m pip install --quiet --root-user-action=ignore --no-index \
    --no-build-isolation --no-deps --no-cache-dir --target "$scratch/$1" "${@:2}"
}

# test_installed NAME ARG...: runs pytest on the package in $scratch/NAME.
test_installed() {
  in_root env -C "$scratch" PYTHONPATH="$scratch/$1" OMP_WAIT_POLICY=passive \
    TORCHINDUCTOR_CACHE_DIR="$cache/inductor" \
    "$python/bin/python" -B -m pytest -q -rs -p no:cacheprovider "${@:2}"
}

step_python() {
  local tests=$here/unit_tests/bindings log=$scratch/no-kokkos.log
  need_python
  in_root "$python/bin/python" -c 'import jax, torch'  # without them, their tests would be skipped

  pip_install none -Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_Kokkos=ON "$here" >"$log" 2>&1 &&
    die "pip did without Kokkos"
  rm -r build/pip  # its cache would keep that setting
  grep -q 'Kokkos_ROOT=' "$log" || { cat "$log" && die "pip does not say how to get Kokkos"; }

  # This makes an sdist, and the wheel from that.
  stage "building a wheel" with_pip "$python/bin/python" -m build --no-isolation \
    --outdir "$scratch/dist" "$here"
  pip_install wheel "$scratch"/dist/*.whl
  test_installed wheel "$tests/python" -m "$(either 'not slow' '')"

  git clone --quiet --bare "file://$here" "$scratch/ksscan.git"
  pip_install git "git+file://$scratch/ksscan.git"
  test_installed git "$tests/python/test_results.py" -k NumPy
}
