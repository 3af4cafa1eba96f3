# What the steps of .ci/run share. A step says what it left out in lines that start with "not run: ".

python=$cache/frameworks
trilinos=$cache/trilinos
warnings=(-Wall -Wextra -Wshadow -Werror)

# either SAMPLE FULL: prints the one that this run takes.
either() { if $all; then echo "$2"; else echo "$1"; fi; }

need_python() {
  conda_prefix "$python" python=3.12 jax 'jaxlib=*=cpu*' pytorch-cpu pytest ruff mypy nanobind \
    scikit-build-core python-build pip pandas xarray dask-core distributed python-flatbuffers
}

# Trilinos' Kokkos clashes with Debian's main one, so it has a prefix of its own.
need_trilinos() { extract "$trilinos" sid '?name(^libtrilinos-kokkos)' trilinos-dev; }

# configure NAME OPTION...: sets up build/NAME. The build type adds no flags of its own.
configure() {
  in_root cmake -B "build/$1" -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -Dksscan_ENABLE_WERROR=ON "${@:2}"
}

# build FOLDER [TARGET...]: goes on after an error, so that one run shows them all.
build() { in_root ninja -C "$1" -j "$jobs" -k 0 "${@:2}"; }

# run_ctest FOLDER [OPTION...]
run_ctest() {
  in_root ctest --test-dir "$1" --output-on-failure --no-tests=error --timeout 1200 -j "$jobs" "${@:2}"
  list_skipped "$1"
}

# build_and_test FOLDER 'NAME...' [CTEST OPTION...]: builds and runs the programs NAME_test, or
# everything if no name is given.
build_and_test() {
  local names=($2)
  build "$1" "${names[@]/%/_test}"
  run_ctest "$1" ${2:+--tests-regex "^(unit|hip[.]gfx[0-9a]+)[.](${2// /|})([.]|$)"} "${@:3}"
}

# consume NAME OPTION...: builds and runs a copy of examples/consumer outside the checkout.
consume() {
  cp -r examples/consumer "$scratch/$1"
  in_root cmake -S "$scratch/$1" -B "$scratch/$1/build" -G Ninja "${@:2}"
  build_and_test "$scratch/$1/build" ''
}

# consume_moved NAME OPTION...: the same, against build/NAME installed in one place and moved.
consume_moved() {
  in_root cmake --install "build/$1" --prefix "$scratch/first" >/dev/null
  mv "$scratch/first" "$scratch/$1-prefix"
  consume "$1" -Dksscan_ROOT="$scratch/$1-prefix" "${@:2}"
}
