"""Old Fortran module files that hide new ones or outlive them, and those that do no harm."""

import os
import shutil
import time

import pytest
from harness import need

MAIN = "use knobs\nprint '(i0)', k\nend\n"
PLACES = ["build", "src", "first", "mod", "last", "system"]


def module(name="knobs", value=1, more=""):
    return f"module {name}\ninteger, parameter :: k = {value}\n{more}\nend module\n"


def leave_module(box, directory, compiler="gfortran", source="knobs.f90", text=module()):
    """As an earlier build, or a library's install, has left it."""
    box.run(compiler, "-c", box.write(f"earlier/{source}", text), cwd="earlier")
    [made] = (box.path / "earlier").glob("*.mod")
    (box.path / directory).mkdir(parents=True, exist_ok=True)
    path = made.rename(box.path / directory / made.name)
    os.utime(path, (time.time() - 1000,) * 2)
    return path


def module_findings(box, build="."):
    return {
        name: [location["file"] for location in finding["locations"]]
        for name, finding in box.audit(build).items()
        if name.startswith("module-")
    }


def check_search_order(box, compiler, option, place):
    """The program itself shows which file the compiler has read."""
    for directory in [*PLACES, "build/.flagman"]:
        (box.path / directory).mkdir()
    box.write("src/knobs.f90", module(value=2))
    box.write("src/main.f90", MAIN)
    old = leave_module(box, place, compiler)
    options = ["-I../first", option, "../mod", "-I../last"]
    options += ["-isystem", "../system"] if compiler == "gfortran" else []
    for name in ("knobs", "main"):
        box.flagman(compiler, *options, "-c", f"../src/{name}.f90", cwd="build")
    libraries = box.env.get("LDFLAGS", "").split()
    box.run(compiler, "main.o", "knobs.o", *libraries, "-o", "app", cwd="build")
    is_old = box.run("build/app").stdout.strip() == "1"
    # Outside the build, only gfortran's files show that they are no library's.
    is_known = is_old and (compiler == "gfortran" or place in ("build", "src"))
    assert module_findings(box, "build") == ({"module-hidden": [str(old)]} if is_known else {})


@pytest.fixture
def build(box):
    need("gfortran")
    box.start_recording()
    (box.path / "mod").mkdir()
    box.write("knobs.f90", module(value=2, more="integer :: new_knob"))
    box.write("main.f90", MAIN)

    def compile_all(*options, sources=("knobs.f90", "main.f90"), status=None):
        for source in sources:
            result = box.flagman("gfortran", "-Jmod", *options, "-c", source, status=None)
        assert result.returncode == (status or 0), result.stderr

    return compile_all


@pytest.mark.parametrize("place", PLACES)
def test_the_audit_names_a_module_only_if_the_compiler_reads_the_old_one(box, place):
    need("gfortran")
    check_search_order(box, "gfortran", "-J", place)


def test_an_identical_copy_hides_nothing(box, build):
    leave_module(box, ".", source="other.f90", text=box.read("knobs.f90"))
    (box.path / "earlier/other.f90").unlink()
    build()
    assert module_findings(box) == {}


def test_an_old_install_hides_but_a_librarys_namesake_is_no_finding(box, build):
    old = leave_module(box, "../install")
    build("-I../install")
    assert module_findings(box) == {"module-hidden": [str(old.resolve())]}
    leave_module(box, "../install", source="vendor.f90")
    build("-I../install")
    assert module_findings(box) == {}


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_mock_of_a_module_may_come_first(box, build, is_recorded):
    box.write("tests/knobs.f90", module())
    box.write("tests/main.f90", MAIN)
    box.run(*["flagman"] * is_recorded, "gfortran", "-c", "knobs.f90", cwd="tests")
    build()
    box.flagman("gfortran", "-I../mod", "-c", "main.f90", cwd="tests")
    assert module_findings(box) == {}


@pytest.mark.parametrize(
    "text",
    ["#ifdef NEVER\nuse knobs\n#endif", "! use knobs", "print *, 'do use knobs'", "use = knobs"],
)
def test_what_only_looks_like_a_use_is_none(box, build, text):
    leave_module(box, ".")
    box.write("main.F90", text + "\nend\n")
    build(sources=["knobs.f90", "main.F90"])
    assert module_findings(box) == {}


@pytest.mark.parametrize("was_recorded", [True, False])
def test_a_module_file_outlives_its_rename(box, build, was_recorded):
    box.run(*["flagman"] * was_recorded, "gfortran", "-Jmod", "-c", "knobs.f90")
    time.sleep(0.05)
    box.write("knobs.f90", module("dials"))
    build()
    assert module_findings(box) == {"module-leftover": [str(box.path / "mod/knobs.mod")]}
    box.write("main.f90", MAIN.replace("knobs", "dials"))
    build()
    assert module_findings(box) == {}


def test_a_module_file_outlives_its_source(box, build):
    build()
    box.flagman("gfortran", "main.o", "knobs.o", "-o", "app")
    (box.path / "knobs.f90").unlink()
    assert module_findings(box) == {}  # make may have generated it
    box.flagman("gfortran", "main.o", "-o", "app")
    assert list(module_findings(box)) == ["module-leftover"]


def test_a_generated_source_may_be_gone(box, build):
    build()
    (box.path / "knobs.f90").rename(box.path / "knobs.fypp")
    assert module_findings(box) == {}


def test_a_module_may_move_to_a_source_without_a_record(box, build):
    build()
    box.run("gfortran", "-Jmod", "-c", box.write("moved.f90", box.read("knobs.f90")))
    box.write("knobs.f90", module("dials"))
    build()
    assert module_findings(box) == {}


def test_a_macro_may_name_a_module(box, build):
    box.write("generic.F90", module("NAME"))
    build("-DNAME=knobs", sources=["generic.F90", "main.f90"])
    assert module_findings(box) == {}


@pytest.mark.parametrize("place", [".", "mod", "vendor"])
def test_a_third_partys_module_is_no_leftover(box, build, place):
    leave_module(box, place)
    shutil.rmtree(box.path / "earlier")
    (box.path / "knobs.f90").unlink()
    build("-Ivendor", sources=["main.f90"])
    assert module_findings(box) == {}


def check_cmake(box, generator, change, compiler="gfortran"):
    def configure(sources):
        box.write(
            "CMakeLists.txt",
            f"""
            cmake_minimum_required(VERSION 3.19)
            project(p Fortran)
            set(CMAKE_Fortran_MODULE_DIRECTORY ${{CMAKE_BINARY_DIR}}/mod)
            add_executable(app {sources})
            """,
        )
        box.cmake(f"-DCMAKE_Fortran_COMPILER={compiler}", generator=generator)
        box.build()

    box.write("knobs.f90", module())
    box.write("main.f90", MAIN)
    configure("main.f90 knobs.f90")
    assert module_findings(box, "build") == {}
    if change == "hide":
        leave_module(box, "build", compiler, text=module(value=3))
    elif change == "rename":
        box.write("knobs.f90", module("dials"))
    box.write("main.f90", MAIN + "\n")
    configure("main.f90" if change == "remove" else "main.f90 knobs.f90")
    return list(module_findings(box, "build"))


@pytest.mark.parametrize("change", ["hide", "rename", "remove"])
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_cmake_build(box, generator, change):
    need("gfortran")
    expected = "module-hidden" if change == "hide" else "module-leftover"
    assert check_cmake(box, generator, change) == [expected]


def cause(box):
    return box.json("why", ".", status=1)["findings"][0]


@pytest.mark.parametrize(
    ("main", "is_blamed"),
    [
        ("use knobs, only: new_knob", True),
        ("use knobs\nimplicit none\nnew_knob = 1", True),
        ("use knobs\ncall turn(1, 2)", True),
        ("use knobs, only: misspelt", False),
        ("use knobs\nimplicit none\ni = 1", False),
        ("use knobs\nprint *, (", False),
    ],
)
def test_why_blames_the_old_file_for_what_the_new_one_has(box, build, main, is_blamed):
    turn = "contains\nsubroutine turn({0})\ninteger {0}\nend subroutine"
    old = leave_module(box, ".", text=module(more=turn.format("i")))
    box.write("knobs.f90", module(more="integer :: new_knob\n" + turn.format("i, j")))
    box.write("main.f90", main + "\nend\n")
    build(status=1)
    assert (cause(box)["id"] == "module-hidden") == is_blamed
    assert str(old) in box.flagman("why", ".", status=1).stdout


def test_why_names_a_leftover(box, build):
    build()
    box.write("knobs.f90", module("dials", more="integer :: newer"))
    box.write("main.f90", "use knobs, only: newer\nend\n")
    build(status=1)
    assert cause(box)["id"] == "module-leftover"


@pytest.mark.parametrize(
    ("name", "banner", "options"),
    [
        ("ifx", "ifx (IFX) 2024.0.0 20231017", ["-module", "mod"]),
        ("flang", "flang version 19.1.7", ["-Jmod"]),
        ("nvfortran", "nvfortran 24.5-1 64-bit target on x86-64 Linux", ["-module", "mod"]),
        ("nagfor", "NAG Fortran Compiler Release 7.1", ["-mdir", "mod"]),
        ("xlf90", "IBM XL Fortran for Linux, V16.1.1", ["-qmoddir=mod"]),
    ],
)
def test_each_dialect_names_the_directory_of_its_modules(box, name, banner, options):
    box.start_recording()
    box.write("knobs.f90", module())
    written = box.write("mod/knobs.mod", "a module")
    box.flagman(box.stand_in(name, banner), *options, "-c", "knobs.f90")
    assert [output["path"] for output in box.records()[-1]["made"]["outputs"]] == [str(written)]
