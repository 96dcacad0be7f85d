"""Rules, builds and option tables with the real ifx, icpx and flang."""

import json
from pathlib import Path

import pytest
from harness import need
from isolation import check_all_links
from option_agreement import check_agreement, listed_options, taken_by_compiler
from projects import KEEP_NANS

GENERATORS = ["Ninja", "Unix Makefiles"]
FORTRAN_MODULE = """
    module {0}
    contains
      subroutine report_{0}
    #ifdef RULED
        print '(a, i0)', '{0} ruled ', storage_size(1.0)
    #else
        print '(a, i0)', '{0} plain ', storage_size(1.0)
    #endif
      end subroutine
    end module
"""


def check_audit(box, sources):
    database = json.loads(box.flagman("db", "build").stdout)
    assert sorted(entry["file"].split("/")[-1] for entry in database) == sources
    assert set(box.audit("build")) <= {"mixed-real-size"}


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize(
    "name, flags, wide",
    [
        ("ifx", "-xHost -check bounds -fp-model precise", "-real-size 64"),
        ("flang", "-O2", "-fdefault-real-8"),
    ],
)
def test_a_rule_reaches_one_fortran_module(box, vendor, name, flags, wide, generator):
    for module in ("first", "second"):
        box.write(f"{module}.F90", FORTRAN_MODULE.format(module))
    box.write("main.f90", "use first\nuse second\ncall report_first\ncall report_second\nend\n")
    box.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.20)
        project(p Fortran)
        set(CMAKE_Fortran_MODULE_DIRECTORY modules)
        add_executable(app main.f90 first.F90 second.F90)
        """,
    )
    box.rules(
        f"""
        [[rule]]
        id = "wide"
        why = "w"
        when = {{ source = "second.F90", compiler = "{name}" }}
        define = ["RULED"]
        add = ["{wide}"]
        """
    )
    box.cmake(
        f"-DCMAKE_Fortran_COMPILER={vendor(name)}",
        f"-DCMAKE_Fortran_FLAGS={flags}",
        generator=generator,
    )
    box.build()
    assert box.run("build/app").stdout == "first plain 32\nsecond ruled 64\n"
    check_audit(box, ["first.F90", "main.f90", "second.F90"])

    box.write("flagman.toml", box.read("flagman.toml").replace("second.F90", "first.F90"))
    box.build()
    assert box.run("build/app").stdout == "first ruled 64\nsecond plain 32\n"


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_rule_reaches_one_file_under_icpx(box, vendor, generator):
    for name in ("first", "second"):
        box.write(f"{name}.cpp", f"bool {name}(double x) {{ return x != x; }}")
    box.write(
        "main.cpp",
        """
        #include <cstdio>
        #include <cstdlib>
        bool first(double), second(double);
        int main() { std::printf("%d %d", first(std::atof("nan")), second(std::atof("nan"))); }
        """,
    )
    box.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nadd_executable(app main.cpp first.cpp second.cpp)",
    )
    box.rules(
        '[[rule]]\nid = "nans"\nwhy = "w"\nwhen = { source = "second.cpp" }\nadd = ["-fp-model precise"]'
    )
    # The later -march lets the program run on a processor that is not Intel's.
    flags = "-DCMAKE_CXX_FLAGS=-O2 -xHost -march=x86-64 -fp-model fast=2 -ffast-math"
    box.cmake(f"-DCMAKE_CXX_COMPILER={vendor('icpx')}", flags, generator=generator)
    box.build()
    assert box.run("build/app").stdout == "0 1"
    check_audit(box, ["first.cpp", "main.cpp", "second.cpp"])


def test_a_split_compile_and_link_keeps_the_size_of_real(box, vendor):
    box.write("first.F90", FORTRAN_MODULE.format("first"))
    box.write("main.f90", "use first\ncall report_first\nprint '(i0)', storage_size(1.0)\nend\n")
    box.write("options", "-real-size 64 -xHost\n# -r16\n")
    box.rules('[[rule]]\nid = "r"\nwhy = "w"\nwhen = { source = "first.F90" }\ndefine = ["RULED"]')
    built = box.flagman(
        vendor("ifx"), "@options", "-static-intel", "-warn", "first.F90", "main.f90"
    )
    assert built.stderr == "" and box.run("./a.out").stdout == "first ruled 64\n64\n"


@pytest.mark.parametrize(
    "name, show_help, dry_run, suffix",
    [
        ("ifx", "-help", "-c", ".f90"),
        ("icpx", "--help", "-### -ferror-limit=0", ".cpp"),
        ("flang", "--help", "-###", ".f90"),
    ],
)
def test_the_compiler_agrees_on_values(box, vendor, name, show_help, dry_run, suffix):
    compiler = vendor(name)
    options = listed_options(box.run(compiler, show_help).stdout)
    options = [option for option in options if option != "-Tf"]  # whose value is a source
    assert len(options) > 200
    taken = taken_by_compiler(box, [compiler, *dry_run.split()], options, suffix)
    check_agreement(box, compiler, options, taken, suffix)


def test_ifx_agrees_on_keywords_and_numbers(box, vendor):
    """These options take the next word only if it suits them, so a file's name does not show it."""
    options = """-arch core-avx2 -real-size 64 -integer-size 64 -fpscomp logicals -mcmodel medium
        -reentrancy threaded -error-limit 9 -diag-error-limit 9 -check bounds -warn nounused -debug minimal
        -align array64byte -stand f18 -heap-arrays 10 -extend-source 132 -gen-interfaces nosource
        -debug-parameters all""".split()
    box.write("a.f90", "end\n")
    assert "no action performed" not in box.run(vendor("ifx"), *options, "-c", "a.f90").stderr
    box.rules(f'[[rule]]\nid = "r"\nwhy = "w"\nremove = {options[::2]}')
    assert box.explained("ifx", *options, "-c", "a.f90")[1] == ["ifx", "-c", "a.f90"]


@pytest.mark.parametrize("options", ["-O0 -g", "-O2 -ipo"])
def test_icpx_keeps_a_files_code_apart(box, vendor, options):
    check_all_links(
        box,
        vendor("icpx"),
        options.split(),
        ["-static-intel", *options.split()],
        ["lld"] if "-ipo" in options else ["bfd", "gold", "lld"],
    )


def test_a_rule_holds_under_icpx_fast(box, vendor):
    box.write("gaps.cpp", "bool missing(double x) { return x != x; }")
    box.write(
        "main.cpp",
        '#include <cstdlib>\nbool missing(double);\nint main() { return !missing(std::atof("nan")); }',
    )
    box.rules(KEEP_NANS)
    options = ["-fast", "-static-intel", "gaps.cpp", "-c"]
    box.flagman(vendor("icpx"), *options)
    box.run(vendor("icpx"), "-O2", "-ffast-math", "-static-intel", "main.cpp", "gaps.o")
    box.run("./a.out")


def test_cmakes_module_scan_with_gcc_14_and_nvcc(box, request):
    need("nvcc")
    tools = Path(request.config.getoption("--vendors")).resolve() / "gcc14/bin"
    box.env["PATH"] = f"{tools}:{box.env['PATH']}"
    box.write("main.cpp", "__global__ void kernel() {}\nint main() {}\n")
    box.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.28)
        project(p CXX)
        set(CMAKE_CXX_STANDARD 20)
        add_executable(app main.cpp)
        target_compile_options(app PRIVATE -DKOKKOS_DEPENDENCE -arch=sm_80)
        target_link_options(app PRIVATE -DKOKKOS_DEPENDENCE -arch=sm_80)
        """,
    )
    box.cmake(f"-DCMAKE_CXX_COMPILER={tools}/g++")
    assert "Scanning" in box.build().stdout
    box.run("build/app")
    assert "no work to do" in box.build().stdout
