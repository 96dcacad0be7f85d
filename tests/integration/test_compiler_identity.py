"""Rules and caches go by the compiler that really runs, whatever stands in front of it."""

import os
import shutil

import pytest
from harness import need

RULE = '[[rule]]\nid = "new"\nwhy = "w"\nwhen = { compiler = "clang" }\ndefine = ["NEW"]'
WRAPPERS = ["mpicxx.openmpi", "mpicxx.mpich"]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_compiler_that_is_replaced_behind_an_mpi_wrapper_is_noticed(box, wrapper):
    need(wrapper, "g++", "clang++", "ccache")
    box.rules(RULE)
    box.write("a.cpp", "#ifdef NEW\nint under_the_rule;\n#endif\n")
    box.env.update(PATH=f"{box.path}/bin:{box.env['PATH']}", FLAGMAN_CHAIN="ccache")
    link = box.write("bin/g++")
    for real in ("g++", "clang++", "g++"):
        link.unlink()
        link.symlink_to(need(real))
        box.flagman(wrapper, "-c", "a.cpp")
        assert ("under_the_rule" in box.read("a.o")) == (real == "clang++")
        assert ("clang version" in box.read("a.o")) == (real == "clang++")


def test_an_edit_to_open_mpis_data_file_is_noticed(box):
    need("mpicxx.openmpi", "clang++")
    box.rules(RULE)
    box.env["OPAL_PREFIX"] = str(box.path)
    data = "share/openmpi/mpicxx.openmpi-wrapper-data.txt"
    for real, rules in (("g++", []), ("clang++", ["new"])):
        box.write(
            data, f"project=Open MPI\nproject_short=OMPI\ncompiler_env=CXX\ncompiler={real}\n"
        )
        assert box.explained("--", "mpicxx.openmpi", "-c", "a.cpp")[0] == rules


def test_clangs_configuration_file_is_part_of_a_caches_key(box):
    need("ccache")
    clang = box.write("bin/clang")
    shutil.copy2(os.path.realpath(need("clang-19")), clang)
    box.write("a.c", "int a;\n")
    for option in (None, "-g", "-g0"):
        if option:
            box.write("bin/clang.cfg", "@more.cfg\n")
            box.write("bin/more.cfg", option)
        box.flagman("ccache", clang, "-c", "a.c")
        assert (".debug_info" in box.read("a.o")) == (option == "-g")


@pytest.mark.parametrize("program", ["g++", "clang++", "hipcc", *WRAPPERS])
def test_a_compiler_is_asked_only_once(box, program):
    need(program, "strace")
    box.rules(RULE)
    words = [box.executable, "explain", "--", "ccache", program, "-x", "c++", "-c", "a.cpp"]
    box.run(*words)
    box.run("strace", "-f", "-o", "calls", "-e", "trace=execve", *words)
    assert "--version" not in box.read("calls") and "-show" not in box.read("calls")


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_an_unrelated_module_or_another_spelling_keeps_a_caches_key(box, wrapper):
    need(wrapper, "ccache")
    os.utime(box.write("a.cpp", "int a;\n"), (0, 0))
    module = {"PATH": f"{box.tmp}:{box.env['PATH']}", "LOADEDMODULES": "emacs/29"}
    for env in ({}, module, {"OMPI_CXX": need("g++"), "MPICH_CXX": need("g++")}):
        box.flagman("ccache", wrapper, "-c", "a.cpp", env=env)
    assert "cache_miss\t1\n" in box.run("ccache", "--print-stats").stdout


def test_gccs_specs_are_part_of_a_caches_key(box):
    need("ccache")
    gcc = box.write("bin/gcc")
    shutil.copy2(need("gcc"), gcc)
    own, real = (box.run(name, "-print-search-dirs").stdout.split()[1] for name in (gcc, "gcc"))
    tools = os.path.dirname(box.run("gcc", "-print-prog-name=cc1").stdout)
    assert own != real
    specs = box.run("gcc", "-dumpspecs").stdout
    box.write("a.c", "int a;\n")
    for option in ("", "-fcommon"):
        box.write(os.path.normpath(own + "specs"), specs.replace("*cc1:\n", f"*cc1:\n{option} "))
        box.flagman("ccache", gcc, f"-B{tools}", "-c", "a.c")
        assert (" C a" in box.run("nm", "a.o").stdout) == bool(option)
