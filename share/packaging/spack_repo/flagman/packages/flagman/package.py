# The recipe has no URL, so Spack builds it from a checkout: docs/install.md has the commands.
from spack.package import depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Flagman(CMakePackage):
    """A compiler launcher for GPU and MPI builds. It applies per-machine flag rules, stands in for
    Kokkos's nvcc_wrapper, records what ran and why, and audits builds and logs."""

    license("Apache-2.0")

    version("1.3.0")

    variant("static", default=True, description="Link statically, for the fastest launch")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("fmt@9:", type="build")
    depends_on("llvm@14:", type="build")
    depends_on("tomlplusplus@3.3:", type="build")
    depends_on("bzip2")
    depends_on("libarchive compression=bz2lib,lzma,zlib,zstd")
    depends_on("ncurses")  # LLVM's support library needs terminfo before version 19
    depends_on("re2")
    depends_on("xz")
    depends_on("zlib-api")
    depends_on("zstd")

    depends_on("libarchive libs=static ~iconv", when="+static")
    depends_on("re2@:2021-06-01 ~shared", when="+static")  # the later ones need Abseil
    depends_on("xz libs=static", when="+static")
    depends_on("zstd libs=static", when="+static")

    def cmake_args(self) -> list[str]:
        return [
            self.define_from_variant("FLAGMAN_STATIC", "static"),
            self.define("LLVM_ROOT", self.spec["llvm"].prefix),
        ]
