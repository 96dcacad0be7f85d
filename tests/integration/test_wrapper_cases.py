"""Each script in wrapper_cases is a kind of command that users of Kokkos's scripts bring."""

from pathlib import Path

import pytest
from harness import need

CASES = Path(__file__).parent / "wrapper_cases"


@pytest.mark.parametrize("case", sorted(path.stem for path in CASES.glob("*.sh")))
def test_case(box, case):
    need("nvcc", "g++", "clang++", "cmake", "ninja", "make", "ccache", "mpicxx")
    programs = {"NVCC_WRAPPER": box.nvcc_wrapper, "KOKKOS_LAUNCH": box.kokkos_launcher}
    sourced = (CASES / "prelude.bash", CASES / f"{case}.sh")
    box.run("bash", "-c", 'source "$1"; source "$2"', case, *sourced, env=programs)
    assert not list(box.tmp.glob("flagman-*")), "temporary files were left behind"


def test_a_device_link_gets_every_object_and_archive(box):
    need("nvcc", "ar")
    box.write("a.cpp", "__global__ void kernel() {}\nint main() {}\n")
    box.write("plain.c", "int plain;\n")
    box.run(box.nvcc_wrapper, "-rdc=true", "-c", "a.cpp")
    box.run("gcc", "-c", "plain.c")
    box.run("ar", "rc", "libplain.a", "plain.o")
    words = ["a.o", "-L.", "-lplain", "-lm", "-o", "app"]
    device_link = box.run(box.nvcc_wrapper, "--show", *words).stdout.split(" && ")[0]
    assert " a.o ./libplain.a -dlink " in device_link
    assert box.run(box.nvcc_wrapper, *words).stderr == ""
    box.run("./app")
