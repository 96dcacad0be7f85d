"""With FLAGMAN_SPEED=host-only, a file leaves nvcc only if nothing in it can tell."""

import shutil

import pytest
from harness import need

HOST_ONLY = {"FLAGMAN_SPEED": "host-only"}


@pytest.fixture(autouse=True)
def recorded(box):
    need("nvcc")
    box.start_recording()


def explained(box, *options, env=None):
    """The program that would compile a.cpp, and the note on that."""
    words = [box.nvcc_wrapper, "-arch=sm_90", *options, "-c", "a.cpp"]
    [command] = box.json("explain", *words, env=HOST_ONLY | (env or {}))["commands"]
    return command["run"][0]["arguments"][0].split("/")[-1], command["notes"][-1]


def test_a_plain_file_behaves_as_it_does_through_nvcc(box):
    """It leans on the standard headers that nvcc implies: without <math.h>, abs takes an int."""
    box.write(
        "local.h",
        """
        struct Range { double min, max, y1; }; // no __global__ here
        struct Error { void all(int); void any() { all(1); } };
        """,
    )
    box.write(
        "a.cpp",
        """
        #include <algorithm>
        #include <cstdlib>
        #include <cstdio>
        #include "local.h"
        int main() {
          Range range{-0.5, 2, 0};
          printf("%g %zu %s %s", std::max(range.max, 1.0) + abs(range.min), sizeof(sqrt(2.0f)),
                 "__CUDACC__", GREETING);
        }
        """,
    )
    words = ["-arch=sm_90", "-std=c++17", '-DGREETING="a, b$c"', "-MD", "-MP", "-c", "a.cpp"]
    printed = []
    for env in ({}, HOST_ONLY):
        box.run(box.nvcc_wrapper, *words, env=env)
        box.run(box.nvcc_wrapper, "a.o")
        printed.append(box.run("./a.out").stdout)
    assert printed == ["2.5 4 __CUDACC__ a, b$c"] * 2
    compile_record = box.records()[-2]
    assert compile_record["run"][0]["arguments"][0] == "g++"
    assert compile_record["host_only"] == "taken"
    assert compile_record["notes"][-1].startswith("host-only: the host compiler takes a.cpp")
    assert box.read("a.d").startswith("a.o: a.cpp") and "\nlocal.h:" in box.read("a.d")
    assert "cuda" not in box.run(need("nm"), "a.o").stdout
    assert box.audit(".") == {} and list(box.tmp.iterdir()) == []


def test_what_a_source_or_any_header_holds_keeps_it_with_nvcc(box):
    """The header is reached through a macro, so only the preprocessor can find it."""
    box.write("a.cpp", '#define HEADER "b.h"\n#include HEADER\n')
    cases = [
        ("#if 0\n__global__ void k() {}\n#endif", "b.h has __global__"),
        ("#ifdef __CUDACC__\n#endif", "b.h names __CUDACC__"),
        ("#if CUDART_VERSION > 1\n#endif", "b.h uses CUDART_VERSION"),
        ("float4 f();", "b.h uses float4"),
        ("double f(double x) { return rsqrt(x); }", "b.h uses rsqrt"),
        ("double f(double x) { return min(x, 1.0f); }", "b.h uses min"),
        ("auto f(float x) { return exp10(x); }", "b.h uses exp10"),
        ("void f(float* x) {\n#pragma omp critical\nsincos(*x, x, x); }", "uses sincos"),
        ("#define JOIN(a, b) a##b\nJOIN(dim, 3) grid;", "macros expanded, uses dim3"),
        ("__float128 wide;", "b.h uses __float128"),
        ("#include <cuda_runtime.h>", "stays with nvcc"),
        ("#include <missing.h>", "finds fault"),
    ]
    for text, reason in cases:
        box.write("b.h", text + "\n")
        program, note = explained(box)
        assert program == "nvcc" and reason in note, text


@pytest.mark.parametrize("host", ["g++", "clang++-19"])
def test_no_standard_header_keeps_a_file_with_nvcc(box, host):
    headers = "bits/stdc++.h complex.h fcntl.h omp.h pthread.h sys/stat.h unistd.h".split()
    if host != "g++":
        headers.remove("omp.h")
    includes = "".join(f"#include <{header}>\n" for header in headers)
    box.write("a.cpp", includes + "int cuda_like, T, count;\n")
    program, note = explained(box, "-std=c++20", "-ccbin", need(host))
    assert program == host, note


def test_a_system_header_counts_unless_it_is_a_known_one_of_the_libraries(box):
    box.write("a.cpp", "#include <type_traits.h>\n#include <vendor/type_traits>\n")
    box.write("system/type_traits.h")
    box.write("system/vendor/type_traits", "#ifdef __CUDACC__\n#endif\n")
    program, note = explained(box, env={"CPLUS_INCLUDE_PATH": box.path / "system"})
    assert program == "nvcc" and "vendor/type_traits names __CUDACC__" in note


@pytest.mark.parametrize("bundled", [False, True])
def test_fmt_leaves_nvcc_and_keeps_the_types_that_it_has_there(box, bundled):
    """Unless it sees __NVCC__, fmt takes __int128, and files that disagree on that break the ODR."""
    if bundled:
        shutil.copytree("/usr/include/fmt", box.path / "lib/fmt")
    box.write(
        "a.cpp",
        """
        #include <fmt/format.h>
        int main() { fmt::print("{} {}", FMT_USE_INT128, sizeof(fmt::detail::int128_opt)); }
        """,
    )
    words = ["-arch=sm_90", "-std=c++17", "-DFMT_HEADER_ONLY", "-Ilib"]
    printed = []
    for env in ({}, HOST_ONLY):
        box.run(box.nvcc_wrapper, *words, "-c", "a.cpp", env=env)
        box.run(box.nvcc_wrapper, "a.o")
        printed.append(box.run("./a.out").stdout)
    assert printed == ["0 4"] * 2
    assert box.records()[-2]["run"][0]["arguments"][0] == "g++"

    box.write("a.cpp", "#include <fmt/format.h>\n#ifdef __NVCC__\n#endif\n")
    assert "a.cpp names __NVCC__" in explained(box, *words)[1]


def test_a_macro_whose_name_is_pasted_together_still_says_nvcc(box):
    box.write("a.cpp", "#define JOIN(a, b) a##b\n#if !JOIN(__NV, CC__)\n#error differs\n#endif\n")
    box.run(box.nvcc_wrapper, "-c", "a.cpp", env=HOST_ONLY)


def test_the_host_compiler_is_the_one_that_nvccs_profile_puts_first(box):
    """As in Debian's toolkit, a script starts nvcc, and a gcc of its own lies beside nvcc."""
    real, _ = box.cuda_toolkit()
    profile = (real / "nvcc.profile").read_text().replace("$(_HERE_)", str(real))
    box.write("toolkit/nvcc.profile", f"{profile}\nPATH += $(_HERE_):\n")
    shutil.copy(real / "nvcc", box.path / "toolkit")
    box.script("toolkit/gcc", f'exec {need("gcc")} -DTOOLKITS_OWN "$@"')
    box.script("bin/nvcc", f'exec {box.path}/toolkit/nvcc "$@"')
    box.write("a.cpp", "#ifndef TOOLKITS_OWN\n#error another compiler\n#endif\n")
    for env in ({}, HOST_ONLY):
        box.flagman("bin/nvcc", "-x", "cu", "-c", "a.cpp", env=env)
    assert box.records()[-1]["run"][0]["arguments"][0] == f"{box.path}/toolkit/gcc"


def test_the_command_and_its_directory_count_too(box):
    box.write("a.cpp", "TYPE a;\n")
    assert explained(box, "-DTYPE=int")[0] == "g++"
    box.write("b.h", "#include <stdlib.h>\n")
    assert explained(box, "-DTYPE=int", "-I/usr/include", "-include", "b.h")[0] == "g++"
    assert "uses int2" in explained(box, "-DTYPE=int2")[1]
    assert "intermediate files" in explained(box, "-DTYPE=int", "--keep")[1]
    box.write("math.h")
    assert "name of a standard header" in explained(box, "-DTYPE=int")[1]


def test_an_error_of_the_host_compilers_is_final(box):
    box.write("a.cpp", "int a = undeclared;\n")
    result = box.run(box.nvcc_wrapper, "-c", "a.cpp", env=HOST_ONLY, status=1)
    assert result.stderr.count("error") == 1 and "was not declared" in result.stderr


def test_a_cache_holds_the_host_compilers_object(box):
    box.write("a.cpp", "int a;\n")
    box.run(box.nvcc_wrapper, "-c", "a.cpp", env=HOST_ONLY | {"FLAGMAN_CHAIN": need("ccache")})
    assert "cache_miss\t1" in box.run("ccache", "--print-stats").stdout
    assert box.records()[0]["run"][0]["arguments"][0] == "g++"
