# Builds a wheel that needs no Kokkos, Highway or OpenMP where it is installed. For `dev` to source.

wheel_tools=$cache/wheel-tools

# Makes `run` use the oldest compiler that ksscan supports, with the glibc of CentOS 7. Debian's
# libraries of Kokkos need a far newer one. The package calls them only to abort for bad data, which
# a CPU reports before it gets there, so it takes Kokkos's headers alone. A unity build would also
# link the C++ library's other calls of them.
use_old_glibc() {
  local cpu abort=_ZN6Kokkos4Impl10host_abortEPKc terminate=_ZSt9terminatev
  cpu=$(uname -m)
  # Highway's library needs a newer libgcc_s than old systems have, so it gets a copy of its own.
  (
    cd "$wheel_tools/lib" && cp -L libgcc_s.so.1 libgcc_hwy.so
    ../bin/patchelf --replace-needed libgcc_s.so.1 libgcc_hwy.so --output hwy.new libhwy.so.1
    mv hwy.new "$(realpath libhwy.so.1)"
  )
  run+=(env CXX="$wheel_tools/bin/$cpu-conda-linux-gnu-g++" CMAKE_CXX_COMPILER_LAUNCHER=ccache
    Kokkos_DIR="/usr/lib/$cpu-linux-gnu/cmake/Kokkos" hwy_ROOT="$wheel_tools"
    SKBUILD_CMAKE_DEFINE="CMAKE_UNITY_BUILD=OFF;CMAKE_INSTALL_RPATH=$wheel_tools/lib"
    LDFLAGS="-static-libstdc++ -Wl,--as-needed,--defsym=$abort=$terminate")
}

# build_wheel OPTION...: makes an sdist, a wheel from that, and from that the one in build/wheel.
build_wheel() {
  local work=$here/build/wheel/work python=$wheel_tools/bin/python
  stage "installing the wheel's tools into $wheel_tools" conda_prefix "$wheel_tools" \
    "python=${KSSCAN_WHEEL_PYTHON:-3.12}" 'jaxlib=0.10.*=cpu*' nanobind scikit-build-core \
    python-build auditwheel patchelf wheel libhwy=1.3 libgomp=15.1 "gxx_impl_$conda_platform=12" \
    "sysroot_$conda_platform=2.17"
  [ "${run[0]}" != in_root ] || use_old_glibc
  rm -rf "$here/build/wheel"
  stage "building a wheel" "${run[@]}" SKBUILD_BUILD_DIR=build/pip CMAKE_ARGS="$*" \
    NVCC_APPEND_FLAGS="${NVCC_APPEND_FLAGS:-} -Xfatbin=-compress-all" \
    CMAKE_BUILD_PARALLEL_LEVEL="$jobs" "$python" -m build --no-isolation --outdir "$work" "$here"
  # A GPU's driver and runtime must be those of the machine, which PyTorch and JAX load too.
  stage "adding its libraries" env PATH="$wheel_tools/bin:$PATH" auditwheel repair --strip \
    --exclude 'libcuda*.so*' --exclude 'libamdhip64.so*' --wheel-dir "$here/build/wheel" "$work"/*.whl
  rm -r "$work"
  # auditwheel takes that copy of libgcc_s for the system's. Highway needs a libstdc++ of 2016.
  [ "${run[0]}" != in_root ] || "$python" -m wheel tags --remove \
    --platform-tag "manylinux_2_24_$(uname -m)" "$here"/build/wheel/*.whl >/dev/null
  ls "$here"/build/wheel/*.whl
}
