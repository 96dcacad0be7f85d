"""A compiler under flagman lives, writes and dies as it would alone."""

import os
import signal
import sys

import pytest
from harness import need
from processes import blocked_on_the_pipe, processes_in, wait_until


def test_both_streams_in_one_file_keep_their_order(box):
    box.script("g++", 'for i in $(seq 200); do echo "step $i"; echo "warning $i" >&2; done')
    box.run("sh", "-c", "./g++ -c a.cpp >alone 2>&1; flagman ./g++ -c a.cpp >through 2>&1")
    assert box.read("through") == box.read("alone")


def test_an_object_can_be_written_to_a_redirected_standard_output(box):
    box.write("a.c", "int a;\n")
    box.run("sh", "-c", f"flagman {need('gcc')} -c a.c -o /dev/stdout >a.o 2>&1")
    assert box.read("a.o").startswith("\x7fELF")


@pytest.mark.parametrize("compiler", ["g++", "nvcc_wrapper"])
def test_killing_flagman_outright_ends_the_whole_tree_and_its_files(box, compiler):
    """The source includes a pipe, so cc1plus waits for as long as it takes."""
    need("nvcc")
    os.mkfifo(box.path / "never.h")
    box.write("a.cpp", '#include "never.h"\n')
    words = [box.executable, "g++"] if compiler == "g++" else [box.nvcc_wrapper]
    with box.start(*words, "-c", "a.cpp") as launch:
        wait_until(lambda: blocked_on_the_pipe(box))
        launch.kill()
    wait_until(lambda: processes_in(box.path) == [])
    assert list(box.tmp.iterdir()) == []


def test_what_ignores_signals_or_has_lost_its_parent_ends_too(box):
    box.script("cc", "trap '' TERM; (setsid sleep 600 &); sleep 600")
    with box.start(box.executable, "./cc", "-c", "a.c") as launch:
        wait_until(lambda: processes_in(box.path).count("sleep") == 2)
        launch.kill()
    wait_until(lambda: processes_in(box.path) == [])


@pytest.mark.parametrize("program_ends_first", [False, True])
def test_killing_the_group_ends_what_has_left_it(box, program_ends_first):
    box.script("cc", "echo $$ > program; setsid sleep 600 & exec sleep 600")
    with box.start(box.executable, "./cc", "-c", "a.c", preexec_fn=os.setpgrp) as launch:
        wait_until(lambda: processes_in(box.path).count("sleep") == 2)
        if program_ends_first:
            launch.send_signal(signal.SIGSTOP)
            os.kill(int(box.read("program")), signal.SIGKILL)
            wait_until(lambda: "job-keeper" not in processes_in(box.path))
        os.killpg(launch.pid, signal.SIGKILL)
    wait_until(lambda: processes_in(box.path) == [])


def start_slow_link(box, before=""):
    box.script("cc", f'[ "$1" = a.o ] || exit 0\n{before}\necho half > app\nsleep 600 & wait')
    launch = box.start(box.executable, "./cc", "a.o", "-o", "app", preexec_fn=os.setpgrp)
    wait_until(lambda: "sleep" in processes_in(box.path))
    return launch


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("is_link", [False, True])
def test_killing_the_group_leaves_no_output_that_passes_for_finished(box, number, is_link):
    box.write("a.o")
    box.write("Makefile", b"app: a.o\n\t@false\n")
    if is_link:
        os.symlink("stored", box.path / "app")
    with start_slow_link(box) as launch:
        os.killpg(launch.pid, number)
    wait_until(lambda: processes_in(box.path) == [])
    box.run("make", "--question", status=1)
    assert box.exists("app") == is_link


def test_an_output_that_is_made_again_while_a_killed_command_ends_stays(box):
    slow_to_end = "trap 'touch ending; until [ -e again ]; do sleep 0.01; done; exit' TERM"
    with start_slow_link(box, slow_to_end) as launch:
        launch.kill()
        wait_until(lambda: box.exists("ending"))
        box.write("app", "whole")
        box.write("again")
    wait_until(lambda: processes_in(box.path) == [])
    assert box.read("app") == "whole"


def test_a_server_that_the_compiler_starts_outlives_a_compile_that_succeeds(box):
    box.script("cc", "sleep 600 >/dev/null 2>&1 & echo $! > server")
    box.flagman("./cc", "-c", "a.c")
    wait_until(lambda: processes_in(box.path) == ["sleep"])
    os.kill(int(box.read("server")), signal.SIGKILL)


def test_the_compiler_stops_goes_on_and_dies_with_the_process_group(box):
    def state():
        with open(f"/proc/{compiler}/stat", encoding="ascii") as stat:
            return stat.read().split()[2]

    box.script("cc", "echo $$ > compiler; exec sleep 600")
    with box.start(box.executable, "./cc", "-c", "a.c", preexec_fn=os.setpgrp) as launch:
        wait_until(lambda: "sleep" in processes_in(box.path))
        compiler = int(box.read("compiler"))
        assert os.getpgid(compiler) == launch.pid
        os.killpg(launch.pid, signal.SIGSTOP)
        wait_until(lambda: state() == "T")
        os.killpg(launch.pid, signal.SIGCONT)
        wait_until(lambda: state() == "S")
        os.killpg(launch.pid, signal.SIGTERM)
        assert launch.wait() == -signal.SIGTERM
    assert processes_in(box.path) == []


@pytest.mark.parametrize("name", ["TERM", "KILL"])
def test_a_signal_from_the_compiler_to_its_parent_reaches_flagman(box, name):
    box.script("cc", f"kill -{name} $PPID; sleep 600")
    box.flagman("./cc", "-c", "a.c", status=-signal.Signals[f"SIG{name}"])
    assert processes_in(box.path) == []


def test_the_recorded_memory_is_the_sum_over_the_compilers_processes(box):
    box.start_recording()
    box.write(
        "hold.py",
        """
        import os, sys, time
        held = b"x" * (60 << 20)
        os.mkdir(sys.argv[1])
        while not (os.path.exists("one") and os.path.exists("two")):
            time.sleep(0.01)
        time.sleep(1)
        """,
    )
    box.script("cc", f"{sys.executable} hold.py one & {sys.executable} hold.py two; wait")
    box.flagman("./cc", "-c", "a.c")
    assert 120 << 20 < box.records()[0]["peak_memory"] < 180 << 20
