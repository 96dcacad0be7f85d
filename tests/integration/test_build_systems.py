"""One small project under each build system, with each way in that suits it."""

import json
from pathlib import Path

import pytest
from harness import need


@pytest.fixture
def project(box):
    box.rules(
        """
        [[rule]]
        id = "answer"
        why = "The program prints it."
        when = { step = "compile" }
        define = ["ANSWER=42"]
        """
    )
    box.write(
        "part.cpp",
        """
        #ifdef __NVCC__
        __global__ void kernel() {}
        const char* compiler() { return "nvcc"; }
        #else
        const char* compiler() { return "host"; }
        #endif
        """,
    )
    box.write(
        "main.cpp",
        """
        extern "C" int printf(const char*, ...);
        const char* compiler();
        int main() { printf("%d %s", ANSWER, compiler()); }
        """,
    )
    return box


def compiler(box, way):
    need("g++", "nvcc")
    return str(box.nvcc_wrapper) if way == "nvcc_wrapper" else way


def assert_built(box, program, way, build="."):
    assert box.run(program).stdout == ("42 nvcc" if way == "nvcc_wrapper" else "42 host")
    entries = json.loads(box.flagman("db", build).stdout)
    assert {Path(entry["file"]).name for entry in entries} == {"main.cpp", "part.cpp"}


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.parametrize("way", ["flagman-c++", "nvcc_wrapper"])
def test_cmake(project, generator, way):
    project.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.16)
        project(demo CXX)
        add_library(part SHARED part.cpp)
        add_executable(app main.cpp)
        target_link_libraries(app part)
        """,
    )
    chosen = f"-DCMAKE_CXX_COMPILER={compiler(project, way)}"
    configured = project.cmake(chosen, generator=generator, module=False)
    assert "The CXX compiler identification is GNU" in configured.stdout
    project.build()
    assert_built(project, "build/app", way, "build")
    assert "Building" not in project.build().stdout


MAKEFILE = """
    CXXFLAGS = -O2 -MMD -MP
    app: main.o libpart.a
    \t$(CXX) $^ -o $@
    libpart.a: part.o
    \t$(AR) rc $@ $^
    -include main.d part.d
"""


@pytest.mark.parametrize("way", ["flagman g++", "nvcc_wrapper"])
def test_make(project, way):
    project.start_recording()
    project.write("Makefile", MAKEFILE)
    project.run(need("make"), "-j2", f"CXX={compiler(project, way)}")
    assert_built(project, "./app", way)
    project.run("make", "-q")


def test_make_under_record(project):
    project.write("Makefile", MAKEFILE)
    assert project.flagman("record", "--", need("make"), "-j2").stderr == ""
    assert_built(project, "./app", "record")
    assert "nothing was recorded" in project.flagman("record", "--", "make").stderr


def test_record_ends_as_the_build_did(project):
    project.flagman("record", "--", "sh", "-c", "exit 7", status=7)
    assert "no-such-make" in project.flagman("record", "--", "no-such-make", status=127).stderr


def test_the_links_of_record_go_on_working_once_a_configure_has_stored_them(project):
    need("cmake", "ninja")
    project.write("CMakeLists.txt", "project(demo CXX)\nadd_executable(app main.cpp part.cpp)\n")
    project.flagman("record", "--", "cmake", "-G", "Ninja", "-B", "build")
    project.build()
    assert_built(project, "build/app", "record", "build")


@pytest.mark.parametrize("way", ["flagman g++", "nvcc_wrapper"])
def test_autotools_with_libtool(project, way):
    need("autoreconf", "automake", "libtoolize", "make")
    project.start_recording()
    project.write(
        "configure.ac",
        """
        AC_INIT([demo], [1])
        AM_INIT_AUTOMAKE([foreign])
        AC_PROG_CXX
        LT_INIT([disable-static])
        AC_CONFIG_FILES([Makefile])
        AC_OUTPUT
        """,
    )
    project.write(
        "Makefile.am",
        """
        lib_LTLIBRARIES = libpart.la
        libpart_la_SOURCES = part.cpp
        bin_PROGRAMS = app
        app_SOURCES = main.cpp
        app_LDADD = libpart.la
        """,
    )
    project.run("autoreconf", "-i")
    project.run("./configure", f"CXX={compiler(project, way)}")
    project.run("make")
    assert project.exists(".libs/libpart.so")
    assert_built(project, "./app", way)


@pytest.mark.parametrize("has_mktemp", [True, False])
@pytest.mark.parametrize("tmpdir", [None, "../tmp/"])
def test_the_probes_of_config_guess_are_configure_checks(box, has_mktemp, tmpdir):
    script = Path(box.run(need("automake"), "--print-libdir").stdout.strip(), "config.guess")
    box.script("bin/cc", f'echo "$@" >> {box.path}/probes; exec {need("gcc")} "$@"')
    if not has_mktemp:
        box.script("bin/mktemp", "exit 1")
    env = {"PATH": f"{box.path}/bin:{box.env['PATH']}", "TMPDIR": tmpdir}
    box.start_recording()
    for shell in ("sh", "bash"):
        assert "-linux-" in box.flagman("record", "--", shell, script, env=env).stdout
    assert "/dummy.c" in box.read("probes")
    assert box.json("db") == [] and "/dummy" not in json.dumps(box.records())


@pytest.mark.parametrize(
    "cwd, source, output",
    [
        (".", "dummy.c", "dummy.o"),
        (".", "cgsolver/dummy.c", "cgsolver/dummy.o"),
        (".", "../tmp/cgsolver/dummy.c", "dummy.o"),
        ("../tmp/cgsolver", "dummy.c", "dummy.o"),
    ],
)
def test_a_projects_own_dummy_c_is_recorded(box, cwd, source, output):
    path = box.write(f"{cwd}/{source}", "int x;")
    box.start_recording()
    env = {"FLAGMAN_RECORD_DIR": box.path / ".flagman"}
    box.flagman("gcc", "-c", "-o", box.path / cwd / output, path, cwd=cwd, env=env)
    assert [Path(entry["file"]) for entry in box.json("db")] == [path.resolve()]


@pytest.mark.parametrize("way", ["flagman g++", "flagman-c++", "nvcc_wrapper"])
def test_meson(project, way):
    need("meson", "ninja")
    project.write(
        "meson.build",
        """
        project('demo', 'cpp', default_options: ['cpp_std=c++17'])
        executable('app', 'main.cpp', link_with: shared_library('part', 'part.cpp'))
        """,
    )
    project.start_recording()
    project.run("meson", "setup", "build", env={"CXX": compiler(project, way)})
    project.run("ninja", "-C", "build")
    assert_built(project, "build/app", way)
    assert "no work to do" in project.run("ninja", "-C", "build").stdout
