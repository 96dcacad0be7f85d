"""Builds that run without `flagman record`, in a directory that has been set up or built under it."""

import os
import shutil
import time

import pytest
from harness import need

RULE = """
    [[rule]]
    id = "value"
    why = "The program shows whether the rule has reached it."
    when = { source = "**/value.*" }
    add = ["-DVALUE=1"]
"""
MAKEFILE = "app: main.o value.o\n\t$(CC) $^ -o $@\n"
LINKS_ARCHIVE = MAKEFILE.replace("value.o", "libv.a")
SHAPES = {
    "plain": MAKEFILE,
    "secondary": MAKEFILE + ".SECONDARY:\n",
    "archive": LINKS_ARCHIVE + "libv.a: value.c\n\t$(CC) -c $<\n\tar rc $@ value.o\n",
    "member": LINKS_ARCHIVE + "libv.a: libv.a(value.o)\nARFLAGS = rU\n",
    "moved": MAKEFILE.replace("value.o", "bin/value.o")
    + "bin/value.o: value.c\n\t$(CC) -c $<\n\tmv value.o $@\n",
    "assembly": MAKEFILE + "value.o: value.s\n\t$(CC) -c $<\nvalue.s: value.c\n\t$(CC) -S $<\n",
}
SETS_UP_AGAIN = "setting up once more"


@pytest.fixture
def project(box):
    need("gcc", "make")
    # Meson would choose sccache by itself, whose server outlives a test.
    box.env["PATH"] = f"{box.script('bin/sccache', 'exit 1').parent}:{box.env['PATH']}"
    box.rules(RULE)
    box.write("value.c", "#ifndef VALUE\n#define VALUE 0\n#endif\nint value() { return VALUE; }\n")
    box.write(
        "main.c", 'int value(), printf(const char*, ...);\nint main() { printf("%d", value()); }'
    )
    box.write("Makefile", MAKEFILE)
    box.write("meson.build", "project('p', 'c')\nexecutable('app', 'main.c', 'value.c')\n")
    return box


def record(box, *words, **options):
    return box.flagman("record", "--", *words, **options)


def value_after_ninja(box, build="b", **options):
    assert "Regenerating" not in box.run("ninja", "-C", build, **options).stdout
    return box.run(box.path / build / "app").stdout


def compiler_of(box, build="b"):
    return "clang" if "clang version" in box.read(f"{build}/app.p/value.c.o") else "gcc"


@pytest.mark.parametrize("cc", [None, "gcc -m64", "ccache gcc", shutil.which("gcc")])
def test_ninja_after_meson(project, cc):
    need("meson", "ninja", "ccache")
    result = record(project, "meson", "setup", "b", env={"CC": cc})
    assert SETS_UP_AGAIN in result.stderr and "warning" not in result.stderr
    assert value_after_ninja(project) == "1"
    assert len(project.json("db")) == 2
    # Meson keeps its compilers when it runs again by itself.
    project.write("meson.build", "project('p', 'c')\nexecutable('new', 'main.c', 'value.c')\n")
    project.run("ninja", "-C", "b")
    assert project.run("b/new").stdout == "1"


def test_meson_sets_up_once_if_it_is_given_flagman(project):
    need("meson", "ninja")
    result = record(project, "meson", "setup", "b", env={"CC": "flagman gcc"})
    assert SETS_UP_AGAIN not in result.stderr
    assert value_after_ninja(project) == "1"


@pytest.mark.parametrize("kind", ["native", "cross"])
def test_mesons_machine_files_keep_their_say(project, kind):
    need("meson", "ninja", "clang")
    name = "the team's.ini"
    project.write(name, "[binaries]\nc = 'clang'\n")
    record(project, "meson", "setup", f"--{kind}-file", name, "b")
    assert (value_after_ninja(project), compiler_of(project)) == ("1", "clang")
    project.write(name, "[binaries]\nc = 'gcc'\n")
    record(project, "meson", "setup", "--wipe", "b")
    assert (value_after_ninja(project), compiler_of(project)) == ("1", "gcc")


def test_meson_with_fortran_and_cuda(project):
    need("meson", "ninja", "gfortran", "nvcc")
    project.write("value.F90", "program p\nprint '(i0)', VALUE\nend\n")
    project.write("value.cu", '#include <cstdio>\nint main() { printf("%d", VALUE); }\n')
    project.write(
        "meson.build",
        """
        project('p', 'fortran', 'cuda')
        executable('app', 'value.F90')
        executable('gpu', 'value.cu')
        """,
    )
    record(project, "meson", "setup", "b")
    assert value_after_ninja(project) == "1\n"
    assert project.run("b/gpu").stdout == "1"


def test_a_wipe_takes_a_new_compiler(project):
    need("meson", "ninja", "clang")
    record(project, "meson", "setup", "b")
    project.run("meson", "setup", "--wipe", "b", env={"CC": "clang"})
    value_after_ninja(project)
    assert compiler_of(project) == "clang"


def test_meson_within_its_build_directory(project):
    need("meson", "ninja")
    build = "Ann's build"
    (project.path / build).mkdir()
    record(project, "meson", "setup", "..", cwd=build)
    assert value_after_ninja(project, build) == "1"
    record(project, "meson", "setup", "--wipe", "..", cwd=build)
    assert value_after_ninja(project, build) == "1"


def test_a_directory_that_was_set_up_keeps_its_options(project):
    need("meson", "ninja")
    project.run("meson", "setup", "b", env={"CFLAGS": "-DKEPT"})
    result = record(project, "meson", "setup", "--reconfigure", "b")
    assert SETS_UP_AGAIN not in result.stderr
    assert "set it up with --wipe" in result.stderr
    assert "-DKEPT" in project.read("b/build.ninja")


@pytest.mark.parametrize("cwd, words", [(".", ["../b"]), ("..", ["b", "work"])])
def test_a_meson_build_outside_its_sources(project, cwd, words):
    need("meson", "ninja")
    record(project, "meson", "setup", *words, cwd=cwd)
    assert value_after_ninja(project, "../b") == "1"


def test_a_makefile_that_runs_ninja_outside_the_sources(project):
    need("meson", "ninja")
    record(project, "meson", "setup", "../b")
    project.write("Makefile", "all:\n\tninja -C ../b\n")
    project.run("make")
    assert project.run("../b/app").stdout == "1"


def test_a_makefile_above_both_the_sources_and_a_recorded_build(project):
    project.write("../b/Makefile", "VPATH = ../work\n" + MAKEFILE)
    project.write("../Makefile", "all:\n\t$(MAKE) -C b CC='flagman gcc'\n")
    (project.path / "../b/.flagman").mkdir()
    project.run("make", cwd="..")
    assert project.run("../b/app").stdout == "1"


def test_record_within_a_build_that_was_recorded_from_above(project):
    need("meson", "ninja")
    record(project, "meson", "setup", "b")
    record(project, "ninja", "-C", "b")
    project.rules(RULE.replace("=1", "=2"))
    record(project, "ninja", cwd="b")
    assert project.run("b/app").stdout == "2"


def test_git_clean_spares_the_links(project):
    need("git", "meson", "ninja")
    project.run("git", "init")
    project.run("git", "add", ".")
    record(project, "meson", "setup", "b")
    project.run("git", "clean", "-fd")
    assert value_after_ninja(project) == "1"


@pytest.mark.parametrize("makefile", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("journal", [None, "records"])
def test_record_remakes_what_a_plain_make_wrote_over(project, makefile, journal):
    project.write("Makefile", makefile)
    env = {"FLAGMAN_RECORD_DIR": journal}
    record(project, "make", env=env)
    project.run("make", "-B")
    assert project.run("./app").stdout == "0"
    record(project, "make", env=env)
    assert project.run("./app").stdout == "1"
    assert "up to date" in record(project, "make", env=env).stdout


def test_record_remakes_after_a_run_that_was_killed(project):
    record(project, "make")
    os.remove(project.path / ".flagman/ended")  # which SIGKILL leaves no time to write
    project.run("make", "-B")
    record(project, "make")
    assert project.run("./app").stdout == "1"


def test_record_remakes_under_ninjas_restat(project):
    need("ninja")
    project.write(
        "build.ninja",
        """
        rule cc
          command = cc $flags $in -o $out
          restat = 1
        build value.o: cc value.c
          flags = -c
        build app: cc main.c value.o
        """,
    )
    record(project, "ninja")
    project.run("ninja", "-t", "clean")
    project.run("ninja")
    record(project, "ninja")
    assert project.run("./app").stdout == "1"


def test_an_edit_to_assembly_is_never_lost(project):
    project.write("Makefile", SHAPES["assembly"])
    record(project, "make")
    edited = project.read("value.s") + ".globl mine\nmine:\n"
    project.write("value.s", edited)
    record(project, "make")
    assert project.read("value.s") == edited
    time.sleep(0.05)  # past the file system's tick in which `record` ended
    edited += ".globl more\nmore:\n"
    project.write("value.s", edited)
    project.run("make")
    assert "replaced has a copy" in record(project, "make").stderr
    assert [path.read_text() for path in project.path.glob(".flagman/replaced/*")] == [edited]


def test_record_links_again_for_a_rule_on_the_link(project):
    project.rules(
        """
        [[rule]]
        id = "mark"
        why = "It shows in the program."
        when = { step = "link" }
        add = ["-Wl,-rpath,/marked"]
        """
    )
    record(project, "make")
    project.run("make", "-B")
    assert "/marked" not in project.read("app")
    record(project, "make")
    assert "/marked" in project.read("app")


def test_record_keeps_a_plain_makes_files_if_no_rule_is_lost(project):
    record(project, "make")
    project.write("main.c", "int main() { return 0; }")
    os.remove(project.path / "main.o")
    project.run("make")
    assert "up to date" in record(project, "make").stdout


def test_record_keeps_what_the_build_itself_changes_after_a_compile(project):
    need("objcopy")
    project.write("Makefile", MAKEFILE + "%.o: %.c\n\t$(CC) -c $<\n\tobjcopy -R .comment $@\n")
    record(project, "make")
    assert "up to date" in record(project, "make").stdout
