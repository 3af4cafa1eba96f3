import os
from pathlib import Path

from spack.package import (
    SkipTest,
    cache_extra_test_sources,
    conflicts,
    depends_on,
    extends,
    get_cmake_prefix_path,
    license,
    requires,
    run_after,
    variant,
    version,
    which,
    working_dir,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage


class Ksscan(CMakePackage, CudaPackage, ROCmPackage):
    """Prefix scans for Kokkos: one call, any View, at the speed of a memory copy."""

    # The source is the git checkout that holds this recipe.
    git = Path(__file__).resolve().parents[4].as_uri()

    license("Apache-2.0")

    version("main", branch="main", preferred=True)
    version("0.1.0", commit="5d4d9b3444f706989ea8d47cc7ac6d41a26bd6c7")

    variant("openmp", default=False, description="Use Kokkos with its OpenMP back end")
    variant("mpi", default=False, description="Scans across MPI ranks")
    variant("kokkos_kernels", default=True, description="Scans of Kokkos Kernels matrices")
    variant("highway", default=True, description="SIMD on CPUs through Highway")
    variant("c_interface", default=False, description="Build the C interface")
    variant("python", default=False, when="@main", description="Build the Python package")
    variant("shared", default=True, description="Build shared libraries")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("googletest", type="test")

    depends_on("kokkos@4.5:5")
    depends_on("kokkos+openmp", when="+openmp")
    depends_on("kokkos+pic", when="+shared")
    depends_on("kokkos~cuda", when="~cuda")
    depends_on("kokkos~rocm", when="~rocm")
    requires("^kokkos+wrapper", "^kokkos+cmake_lang", when="+cuda")
    requires("^kokkos+cuda_lambda", when="+cuda ^kokkos@:4")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos+cuda cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
        if int(arch.rstrip("af")) < 70:
            conflicts(f"cuda_arch={arch}", when="+cuda", msg="ksscan needs cuda_arch=70 or later")
    for arch in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos+rocm amdgpu_target={arch}", when=f"+rocm amdgpu_target={arch}")
        depends_on(f"rocprim amdgpu_target={arch}", when=f"+rocm amdgpu_target={arch}")

    depends_on("cuda@12:", when="+cuda")
    depends_on("hip@6.2:", when="+rocm")
    depends_on("hip@6.4:", when="@0.1.0 +rocm")  # it uses a built-in that Clang 18 lacks
    depends_on("rocprim@6.2:", when="+rocm")
    depends_on("mpi", when="+mpi")
    depends_on("kokkos-kernels", when="+kokkos_kernels")
    depends_on("highway@1.2:", when="+highway")

    extends("python", when="+python")
    depends_on("python@3.11:", when="+python", type=("build", "link", "run"))
    depends_on("kokkos+pic", when="+python")
    depends_on("py-nanobind@2.5:", when="+python", type="build")
    depends_on("py-numpy@1.25:", when="+python", type=("build", "run"))
    depends_on("py-pytest", when="+python", type="test")

    conflicts("+cuda", when="+rocm", msg="Kokkos has one GPU back end at a time")
    conflicts("cuda_arch=none", when="+cuda", msg="name the GPU, for example cuda_arch=90")
    conflicts("%gcc@:11", msg="ksscan needs GCC 12 or later")
    conflicts("%llvm@:15", msg="ksscan needs Clang 16 or later")

    test_requires_compiler = True
    consumer = os.path.join("examples", "consumer")

    def compiler_args(self) -> list[str]:
        """What CMake needs to compile device code as this Kokkos does."""
        kokkos = self.spec["kokkos"]
        if kokkos.satisfies("+rocm +cmake_lang"):
            return [
                self.define(
                    "CMAKE_HIP_COMPILER", self.spec["llvm-amdgpu"].prefix.bin.join("amdclang++")
                )
            ]
        if kokkos.satisfies("+rocm"):
            return [self.define("CMAKE_CXX_COMPILER", self.spec["hip"].hipcc)]
        if kokkos.satisfies("+wrapper"):
            return [self.define("CMAKE_CXX_COMPILER", self["kokkos"].kokkos_cxx)]
        return []

    def python_args(self) -> list[str]:
        if not self.spec.satisfies("+python"):
            return []
        return [
            self.define("ksscan_ENABLE_PYTHON", True),
            self.define("ksscan_PYTHON_DIR", self["python"].platlib),
            self.define("Python_EXECUTABLE", self["python"].command.path),
        ]

    def cmake_args(self) -> list[str]:
        features = ("mpi", "kokkos_kernels", "highway", "c_interface")
        return [
            *(self.define_from_variant(f"ksscan_ENABLE_{name.upper()}", name) for name in features),
            self.define_from_variant("CMAKE_REQUIRE_FIND_PACKAGE_hwy", "highway"),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define("ksscan_ENABLE_TESTS", self.run_tests),
            *self.compiler_args(),
            *self.python_args(),
        ]

    @run_after("install")
    def keep_consumer(self) -> None:
        cache_extra_test_sources(self, [self.consumer])

    def test_consumer(self) -> None:
        """Build and run a small project against the installed package"""
        source = os.path.join(self.test_suite.current_test_cache_dir, self.consumer)
        prefixes = [self.prefix, *get_cmake_prefix_path(self)]
        cmake = which(self.spec["cmake"].prefix.bin.cmake, required=True)
        with working_dir("consumer", create=True):
            cmake(source, self.define("CMAKE_PREFIX_PATH", prefixes), *self.compiler_args())
            cmake("--build", ".")
            which("./consumer", required=True)()

    def test_python(self) -> None:
        """Scan a list with the installed Python package"""
        if not self.spec.satisfies("+python"):
            raise SkipTest("it was built without +python")
        self["python"].command("-c", "import ksscan; assert ksscan.cumsum([1, 2, 3])[-1] == 6")
