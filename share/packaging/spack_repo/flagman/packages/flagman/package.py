from pathlib import Path

from spack.package import depends_on, license, variant, version

try:
    from spack_repo.builtin.build_systems.cmake import CMakePackage
except ImportError:  # before Spack 1.0
    from spack.package import CMakePackage


class Flagman(CMakePackage):
    """A compiler launcher for GPU and MPI builds. It applies per-machine flag rules, stands in for
    Kokkos's nvcc_wrapper, records what ran and why, and audits builds and logs."""

    # Spack clones the checkout that holds this recipe, and builds its last commit.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("Apache-2.0")

    version("1.8.0")

    variant("static", default=True, description="Link statically, for the fastest launch")
    variant("small_llvm", default=True, description="Ask for an LLVM without compilers or targets")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("fmt@9:", type="build")
    depends_on("llvm@14:", type="build")
    depends_on("tomlplusplus@3.3:", type="build")
    depends_on("bzip2")
    depends_on("expat")
    depends_on("libarchive compression=bz2lib,lzma,zlib,zstd")
    depends_on("ncurses")  # LLVM's support library needs terminfo before version 19
    depends_on("re2")
    depends_on("xz")
    depends_on("zlib-api")
    depends_on("zstd")

    # flagman links LLVMSupport, LLVMObject and LLVMDemangle, which every LLVM has.
    depends_on(
        "llvm ~clang ~gold ~lld ~lldb ~llvm_dylib ~libomptarget ~lua ~polly"
        " compiler-rt=none libcxx=none libunwind=none targets=none",
        type="build",
        when="+small_llvm",
    )

    depends_on("expat build_system=autotools ~libbsd", when="+static")
    depends_on("libarchive libs=static ~iconv", when="+static")
    depends_on("re2@:2021-06-01 ~shared", when="+static")  # the later ones need Abseil
    depends_on("xz libs=static", when="+static")
    depends_on("zstd libs=static", when="+static")

    def cmake_args(self) -> "list[str]":
        return [
            self.define_from_variant("FLAGMAN_STATIC", "static"),
            self.define("LLVM_ROOT", self.spec["llvm"].prefix),
        ]
