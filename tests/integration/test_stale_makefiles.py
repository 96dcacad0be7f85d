"""Builds in which removing a stale object is not enough, or is too much."""

import pytest
from harness import need
from projects import edit_rules, rule, wait_for_a_later_time_stamp, write_project
from test_freshness import (
    FROM_VARIABLE,
    MAKEFILE,
    ONE,
    assert_stops_once,
    make,
    touch,
    write_sources,
)


def record(box, *words, **options):
    return box.flagman("record", "--", need("make"), *words, **options)


@pytest.mark.parametrize("kind", ["lib", "noinst"])
def test_a_library_of_libtools_is_made_again(box, kind):
    need("autoreconf", "libtoolize")
    write_sources(box, "")
    box.write(
        "configure.ac",
        "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nLT_INIT\n"
        "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    )
    box.write(
        "Makefile.am",
        f"{kind}_LTLIBRARIES = libpart.la\nlibpart_la_SOURCES = part.c\nbin_PROGRAMS = app\n"
        "app_SOURCES = main.c\napp_LDADD = libpart.la\n",
    )
    box.run("autoreconf", "-i")
    box.flagman("record", "--", "./configure")
    record(box)
    edit_rules(box, ONE)
    record(box)
    assert box.run("./app").stdout == "11"


@pytest.mark.parametrize(
    "makefile",
    [
        "ARFLAGS = rU\napp: main.o libp.a ; $(CC) $^ -o $@\nlibp.a: libp.a(part.o)\n",
        "app: main.o libp.a ; $(CC) $^ -o $@\nlibp.a: ; $(MAKE) part.o && ar rc $@ part.o\n",
        MAKEFILE + "%.o: %.c ; $(CC) -g -c $< && objcopy --strip-debug $@\n",
        MAKEFILE + ".SUFFIXES:\n%.i: %.c ; $(CC) -E $< > $@\n%.o: %.i ; $(CC) -c $<\n",
    ],
    ids=["member rule", "library without prerequisites", "objcopy", "preprocessed"],
)
def test_record_gets_the_rule_into_the_program(box, makefile):
    write_sources(box, makefile)
    record(box)
    edit_rules(box, ONE)
    record(box)
    assert box.run("./app").stdout == "11"


def test_an_output_that_the_shell_has_just_emptied_is_not_stale(box):
    """Under Ninja, flang's preprocessed sources are written so."""
    write_sources(box, MAKEFILE + "again: ; : > part.o && $(CC) -c main.c\n")
    make(box)
    edit_rules(box, ONE)
    make(box, "again")


def test_an_object_behind_a_stamp_is_named(box):
    write_sources(
        box, "app: stamp main.o ; $(CC) main.o part.o -o $@\nstamp: ; $(CC) -c part.c && touch $@\n"
    )
    record(box)
    edit_rules(box, ONE)
    message = record(box, status=2).stderr
    assert "part.o: now one adds" in message and "clean the build" in message


def test_an_archive_with_members_from_elsewhere_is_never_removed(box):
    write_sources(box, "app: main.o libp.a ; $(CC) $^ -o $@\nlibp.a: part.o ; ar r $@ $^\n")
    box.run("gcc", "-c", box.write("vendor.c", "int vendor;\n"))
    box.run("ar", "rc", "libp.a", "vendor.o")
    wait_for_a_later_time_stamp(box)
    record(box)
    edit_rules(box, ONE)
    record(box)
    assert box.run("./app").stdout == "11" and "vendor.o" in box.run("ar", "t", "libp.a").stdout


def test_a_saved_copy_of_an_object_is_never_removed(box):
    write_sources(box)
    make(box)
    box.run("cp", "part.o", "saved.o")
    edit_rules(box, ONE)
    box.flagman("gcc", "main.c", "saved.o", status=1)
    assert box.exists("saved.o")


@pytest.mark.parametrize("first_pass", ["", "-fsyntax-only"])
def test_a_module_follows_a_rule_there_and_back(box, first_pass):
    """The module's object has the same bytes throughout."""
    need("gfortran")
    box.write("kinds.F90", "module kinds\ninteger, parameter :: k = VALUE\nend module\n")
    box.write("main.F90", "use kinds\nprint '(2i1)', k, VALUE\nend\n")
    target = "kinds.mod" if first_pass else "kinds.o"
    box.write(
        "Makefile",
        f"app: main.o ; gfortran $^ -o $@\nmain.o: main.F90 {target} ; gfortran -c $<\n"
        f"{target}: kinds.F90 ; gfortran {first_pass} -c $<\n",
    )
    for value in (4, 8, 4):
        edit_rules(box, rule("r", f'define = ["VALUE={value}"]', source="*.F90"))
        record(box)
        assert box.run("./app").stdout == f"{value}{value}\n"


def test_a_librarys_module_is_not_taken_for_a_stub_of_that_name(box):
    need("gfortran")
    box.run("gfortran", "-c", box.write("nc.f90", "module nc\nend module\n"))
    box.write("main.F90", "#ifdef STUB\nmodule nc\nend module\n#endif\nuse nc\nend\n")
    box.write("Makefile", "main.o: main.F90 ; gfortran -c $<\n")
    record(box)
    edit_rules(box, rule("r", 'add = ["-O1"]', source="main.F90"))
    assert "gfortran -c" in record(box).stdout


@pytest.mark.parametrize("steps", ["tool.o", "tool.c"])
def test_a_code_generator_follows_a_variable(box, steps):
    write_sources(box, MAKEFILE + f"part.c: tool ; ./tool > $@\ntool: {steps} ; $(CC) $^ -o $@\n")
    (box.path / "part.c").unlink()
    box.write(
        "tool.c", '#include <stdio.h>\nint main() { printf("int part() { return %d; }", VALUE); }\n'
    )
    box.rules(FROM_VARIABLE)
    make(box, env={"CHOICE": 2})
    touch(box, "main.c")
    assert_stops_once(box, lambda **more: make(box, env={"CHOICE": 1}, **more), "tool")


def test_another_mpi_in_front_of_flagman_makes_objects_stale(box):
    write_sources(box)
    box.env.update(OMPI_CC="flagman-cc", MPICH_CC="flagman-cc")

    def build(mpi, **options):
        (box.path / mpi).mkdir(exist_ok=True)
        box.run("ln", "-sf", need(f"mpicc.{mpi}"), f"{mpi}/mpicc")
        env = {"PATH": f"{box.path / mpi}:{box.env['PATH']}"}
        return box.run("make", "CC=mpicc", env=env, **options)

    for old, new in (("openmpi", "mpich"), ("mpich", "openmpi")):
        build(old)
        touch(box, "main.c")
        build(old)
        touch(box, "main.c")
        assert_stops_once(box, lambda **more: build(new, **more), "mpicc", expected="00")


def test_a_compiler_that_the_build_no_longer_names_makes_objects_stale(box):
    write_sources(box)
    record(box, env={"CC": "gcc"})
    touch(box, "main.c")
    clang = {"CC": need("clang") and "clang"}
    assert_stops_once(box, lambda **more: record(box, env=clang, **more), "gcc", expected="00")


def test_record_knows_what_a_launcher_alone_has_built(box):
    write_sources(box)
    make(box)
    edit_rules(box, ONE)
    record(box)
    assert box.run("./app").stdout == "11"


def test_builds_that_share_a_tree_leave_each_other_alone(box):
    write_sources(
        box,
        "$B/app: $B/part.o $B/main.o ; $(CC) $^ -o $@\n"
        "$B/%.o: %.c ; mkdir -p $B && $(CC) -c $< -o $@\n",
    )
    box.rules(FROM_VARIABLE)
    for name, value in (("one", 1), ("two", 2)):
        record(box, f"B={name}", env={"CHOICE": value})
    box.run("make", "-q", "B=one")


@pytest.mark.parametrize("option", ["-C ", "-C", "--directory="])
def test_build_directories_side_by_side_leave_each_other_alone(box, option):
    box.rules(FROM_VARIABLE)
    for name, value in (("one", 1), ("two", 2), ("two", 3)):
        if not box.exists(name):
            write_sources(box, directory=name)
        record(box, *(option + name).split(), env={"CHOICE": value})
    assert box.run("two/app").stdout == "33"
    box.run("make", "-q", "-C", "one")


def test_a_copy_of_an_archive_is_never_removed(box):
    write_sources(box, "install: part.o ; ar rc libp.a $^ && cp libp.a ../prefix\n", "library")
    write_sources(box, "app: main.o ; $(CC) $^ prefix/libp.a -o $@\ndeps: ; $(MAKE) -C library\n")
    (box.path / "prefix").mkdir()
    record(box, "deps", "app")
    edit_rules(box, ONE)
    assert "clean the build" in record(box, status=2).stderr and box.exists("prefix/libp.a")
    record(box, "deps", "app")
    assert box.run("./app").stdout == "11"


def test_an_installed_library_is_taken_as_it_is(box):
    write_sources(box, "libp.a: part.o ; ar rc $@ $^ && cp $@ ..\n", "library")
    make(box, cwd="library")
    edit_rules(box, ONE, name="library/flagman.toml")
    write_sources(box, "app: main.o ; $(CC) $^ ../libp.a -o $@\n", "program")
    make(box, cwd="program")


def test_an_external_project_under_launchers_alone_is_checked(box):
    write_sources(box, directory="sub")
    write_project(box, "add_library(p part.c)\ninstall(TARGETS p DESTINATION .)", "C", "sub")
    write_project(
        box,
        """
        include(ExternalProject)
        set(library ${CMAKE_BINARY_DIR}/libp.a)
        ExternalProject_Add(sub SOURCE_DIR ${CMAKE_SOURCE_DIR}/sub BUILD_BYPRODUCTS ${library}
                            CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=${CMAKE_BINARY_DIR})
        add_executable(app sub/main.c)
        add_dependencies(app sub)
        target_link_libraries(app ${library})
        """,
        "C",
    )
    box.rules(FROM_VARIABLE)
    box.env.update(CMAKE_C_COMPILER_LAUNCHER="flagman", CMAKE_C_LINKER_LAUNCHER="flagman", CHOICE=2)
    box.cmake(module=False)
    box.build()
    box.env.update(CHOICE=1)
    touch(box, "sub/main.c")
    assert_stops_once(box, box.build, "part.c.o", program="build/app")


@pytest.mark.parametrize("compiler", ["gcc", "nvcc"])
def test_a_chained_ccache_sees_a_new_header_that_hides_another(box, compiler):
    need("ccache", compiler)
    source = box.write(
        f"a.{'cu' if compiler == 'nvcc' else 'c'}", "#include <v.h>\nchar v[] = V;\n"
    )
    for place in ("late", "early"):
        box.write(f"{place}/v.h", f'#define V "from {place}"\n')
        box.run("touch", "-d", "1 hour ago", source, f"{place}/v.h")
        words = [compiler, "-Iearly", "-Ilate", "-MD", "-c", source]
        sloppy = {"CCACHE_SLOPPINESS": "include_file_ctime"}
        box.flagman("ccache", *words, env=sloppy)
        assert f"from {place}" in box.read("a.o")
