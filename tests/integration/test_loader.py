"""flagman finds the shared libraries that glibc's loader finds, with the loader as the judge."""

import re
import shutil

import pytest
from harness import need

RPATH = "-Wl,--disable-new-dtags,-rpath,"
RUNPATH = "-Wl,--enable-new-dtags,-rpath,"


def library(box, path, *needs, soname=None):
    name = box.write(path).name
    options = ["-shared", "-nostdlib", f"-Wl,-soname,{soname or name}", "-Wl,--no-as-needed"]
    box.run(need("gcc"), box.write("empty.c"), *options, *needs, "-o", path)


def copy_of_comm(box, directory):
    """A libcomm.so that shows which copy it is by needing a library that is named after its place."""
    mark = "marks/libmark-" + re.sub(r"\W", "-", directory) + ".so"
    library(box, mark)
    library(box, f"{directory}/libcomm.so", mark, f"{RUNPATH}{box.path}/marks")


def traced(box, program, env):
    """The libraries that the real loader lists, and those of them that it does not find."""
    trace = box.run(program, env={**env, "LD_TRACE_LOADED_OBJECTS": 1}, status=None).stdout
    names = {line.split()[0].split("/")[-1] for line in trace.splitlines()}
    return names, set(re.findall(r"(\S+) => not found", trace))


def agreed(box, program="./app", env=None):
    """The libraries that are loaded, and those that are missing, once both agree on them."""
    env = env or {}
    real, missing = traced(box, program, env)

    # diff lists what a program loads beyond what another does, here one without even libc.
    box.program("bare", "libbare.so", options=["-nostdlib", "-Wl,-e,main"])
    [group] = box.json("diff", "bare", program, env=env, status=1)["groups"]
    [change] = group["changes"]
    assert set(change["b"].split()) == real - traced(box, "./bare", env)[0]
    unchecked = " ".join(box.json("audit", program, env=env, status=None)["unchecked"])
    assert set(re.findall(r"(\S+), which \S+ needs, was not found", unchecked)) == missing
    return " ".join(sorted(real - missing)), missing


@pytest.fixture
def tree(box):
    """top/libtop.so needs libcomm.so, of which a/ and b/ each hold a copy."""
    copy_of_comm(box, "a")
    copy_of_comm(box, "b")
    library(box, "top/libtop.so", "a/libcomm.so")
    return box


def link(box, *options):
    box.program("app", options=["top/libtop.so", "-Wl,-rpath-link,a:marks", *options])


@pytest.mark.parametrize(
    ("option", "variables", "copy"),
    [
        (RPATH + "$ORIGIN/top", {}, None),
        (RPATH + "$ORIGIN/top:${ORIGIN}/a", {}, "a"),
        (RPATH + "$ORIGIN/top:$ORIGIN/a", {"LD_LIBRARY_PATH": "b"}, "a"),
        (RUNPATH + "$ORIGIN/top:$ORIGIN/a", {}, None),
        (RUNPATH + "$ORIGIN/top:$ORIGIN/a", {"LD_LIBRARY_PATH": "b"}, "b"),
        (RUNPATH + "$ORIGIN/top", {"LD_LIBRARY_PATH": "none;$ORIGIN/b:a"}, "b"),
        (RUNPATH + "$ORIGIN/top", {"LD_LIBRARY_PATH": "a", "LD_PRELOAD": "b/libcomm.so"}, "b"),
        (RUNPATH + "$ORIGIN/top", {"LD_LIBRARY_PATH": "a", "LD_PRELOAD": "none.so"}, "a"),
    ],
)
def test_the_order_of_the_search(tree, option, variables, copy):
    link(tree, option)
    loaded, missing = agreed(tree, env=variables)
    assert f"libmark-{copy}.so" in loaded if copy else missing == {"libcomm.so"}


def test_a_preloaded_library_answers_to_its_soname(tree):
    link(tree, RUNPATH + "$ORIGIN/top")
    shutil.move(tree.path / "b/libcomm.so", tree.path / "libtuned.so")
    loaded, missing = agreed(tree, env={"LD_PRELOAD": "./libtuned.so"})
    assert "libmark-b.so" in loaded and not missing


@pytest.mark.parametrize("tunables", ["", "glibc.cpu.hwcaps=-AVX2", "glibc.cpu.hwcaps=-SSE4_2"])
def test_copies_for_a_kind_of_processor(tree, tunables):
    for subdirectory in ("tls", *(f"glibc-hwcaps/x86-64-v{level}" for level in (2, 3, 9))):
        copy_of_comm(tree, f"a/{subdirectory}")
    link(tree, RPATH + "$ORIGIN/top:$ORIGIN/a")
    loaded, _ = agreed(tree, env={"GLIBC_TUNABLES": tunables})
    assert "libmark-a" in loaded and "v9" not in loaded


@pytest.mark.parametrize("token", ["$LIB", "${PLATFORM}", "$LIBS"])
def test_tokens_in_a_run_path(tree, token):
    machine = tree.run("uname", "-m").stdout.strip()
    for value in ("lib", "lib64", f"lib/{machine}-linux-gnu", machine, "haswell", "$LIBS"):
        copy_of_comm(tree, f"t/{value}")
    link(tree, f"{RPATH}$ORIGIN/top:$ORIGIN/t/{token}")
    assert "libmark-t-" in agreed(tree)[0]


def test_a_library_for_another_processor_is_passed_over(tree):
    link(tree, RUNPATH + "$ORIGIN/top")
    image = bytearray((tree.path / "a/libcomm.so").read_bytes())
    image[18] = 243  # e_machine: RISC-V
    tree.write("a/libcomm.so", bytes(image))
    assert "libmark-b.so" in agreed(tree, env={"LD_LIBRARY_PATH": "a:b"})[0]


def test_a_library_that_forbids_the_system_directories(box):
    library(box, "lib/libstrict.so", "-lm", "-Wl,-z,nodefaultlib")
    box.program("app", options=["lib/libstrict.so", RUNPATH + "$ORIGIN/lib"])
    assert agreed(box)[1] == {"libm.so.6"}


def test_a_program_of_the_system(box):
    loaded, missing = agreed(box, need("cmake"))
    assert "libc.so.6" in loaded and not missing
