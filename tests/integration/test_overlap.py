"""With FLAGMAN_SPEED=overlap, all that a build can see is as it is from nvcc alone."""

import hashlib
import os
import re
import signal

import pytest
from harness import need
from processes import blocked_on_the_pipe, processes_in, wait_until

# So many cores that some are always idle, however busy the machine is.
OVERLAP = {"FLAGMAN_SPEED": "overlap", "FLAGMAN_CORES": "1000"}
SIDE_BY_SIDE = "overlap: nvcc's host and device steps ran side by side"
KERNEL = """
    #include "both sides.h"
    #include <vendor.h>
    #ifdef __CUDA_ARCH__
    #include "device.h"
    #warning from the device pass
    #else
    #include "host.h"
    #warning from the host pass
    #endif
    namespace { __device__ int hidden; }
    __global__ void kernel(int* p) { int unused; *p = hidden++; }
    void launch(int* p) { kernel<<<1, 1>>>(p); }
"""


@pytest.fixture(autouse=True)
def project(box):
    need("nvcc")
    box.start_recording()
    for name in ("both sides.h", "device.h", "host.h", "system/inner.h"):
        box.write(name)
    box.write("system/vendor.h", '#include "inner.h"\n')
    box.write("a.cu", KERNEL)
    (box.path / "kept").mkdir()


def seen_after(box, *words, env=None):
    """The status, the messages and the files. Those that nvcc keeps have fixed names."""
    before = set(box.path.rglob("*"))
    result = box.run(*words, env=env, status=None)
    made = [path for path in set(box.path.rglob("*")) - before if ".flagman" not in str(path)]
    files = {path.name: hashlib.sha1(path.read_bytes()).hexdigest() for path in made}
    for path in made:
        path.unlink()
    assert list(box.tmp.iterdir()) == []
    # The diagnosis below a failure comes from the launcher, whichever way nvcc was run.
    return result.returncode, result.stdout, result.stderr.split("flagman: note:")[0], files


def notes(box):
    return box.records()[-1]["notes"]


@pytest.mark.parametrize(
    "options",
    [
        "-MD -MP",
        "-MMD -MT target -MF a.deps -rdc=true --threads 2"
        " -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90",
    ],
)
def test_the_object_the_dependencies_and_the_warnings_are_nvccs_own(box, options):
    words = ["-isystem", "system", "--keep", "--keep-dir", "kept", "-c", "a.cu", *options.split()]
    alone = seen_after(box, "nvcc", *(word for word in words if word not in ("--threads", "2")))
    assert alone[0] == 0 and "a.o" in alone[3] and "unused" in alone[2]
    assert seen_after(box, "flagman", "nvcc", *words, env=OVERLAP) == alone
    assert notes(box) == [SIDE_BY_SIDE]


@pytest.mark.parametrize(
    "source",
    [
        '#include "missing.h"',
        "int f() { return both; }",
        "#ifdef __CUDA_ARCH__\nint f() { return device; }\n#endif\nint g() { int unused; return 0; }",
        '__global__ void k() { asm("no such instruction;"); }',
    ],
)
def test_a_failure_is_nvccs_own(box, source):
    def unnamed(seen):
        return seen[0], seen[1], re.sub(r"\S*tmpxft_\S*", "TEMPORARY", seen[2]), seen[3]

    box.write("b.cu", source + "\n")
    words = ["nvcc", "-MD", "-c", "b.cu"]
    alone = seen_after(box, *words)
    assert alone[0] != 0
    assert unnamed(seen_after(box, "flagman", *words, env=OVERLAP)) == unnamed(alone)
    assert notes(box) == [SIDE_BY_SIDE]


def test_a_file_whose_module_id_differs_in_each_process_gets_one_id(box):
    box.write(
        "b.cu",
        "static __device__ int n;\ntemplate <class T> __global__ void k(T) { ++n; }\n"
        "template __global__ void k(int);\n",
    )
    box.flagman("nvcc", "-dc", "--keep", "--keep-dir", "kept", "b.cu", env=OVERLAP)
    assert "cicc had to run again" in notes(box)[0]
    assert box.read("kept/b.module_id") in box.read("kept/b.cudafe1.stub.c")


@pytest.mark.parametrize("name", ["KILL", "SEGV"])
def test_a_step_that_dies_is_reported_as_nvcc_reports_it(box, name):
    box.script("bin/g++", f'case "$*" in *.cpp4.ii*) kill -{name} $PPID;; *) exec g++ "$@";; esac')
    words = ["nvcc", "-ccbin", "bin/g++", "-c", box.write("b.cu")]
    alone = seen_after(box, *words)
    assert "died due to signal" in alone[2]
    assert seen_after(box, "flagman", *words, env=OVERLAP) == alone


def test_a_signal_ends_every_step_and_leaves_no_file(box):
    os.mkfifo(box.path / "never.h")
    box.write("a.cpp", '#include "never.h"\n')
    with box.start(box.nvcc_wrapper, "-c", "a.cpp", env=OVERLAP) as launch:
        wait_until(
            lambda: blocked_on_the_pipe(box) and processes_in(box.path).count("cc1plus") == 2
        )
        launch.terminate()
        assert launch.wait() == -signal.SIGTERM
    assert processes_in(box.path) == [] and list(box.tmp.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "env", "reason"),
    [
        ("nvcc --time times.csv", {}, "the command has -time"),
        ("nvcc", {"NVCC_APPEND_FLAGS": "-objtemp"}, "the command has -objtemp"),
        ("nvcc -Xcompiler -MD", {}, "the command has -MD"),
        ("nvcc -ptx", {}, "the command has -ptx"),
        ("./nvcc", {}, "only stands in front of nvcc"),
        ("long/nvcc", {}, "only stands in front of nvcc"),
        ("cache/nvcc", {}, "only stands in front of nvcc"),
        ("nvcc", {"FLAGMAN_CORES": "1"}, "no second core is idle"),
        ("nvcc", {"FLAGMAN_CHAIN": "env"}, "env stands in front"),
    ],
)
def test_what_is_not_known_to_be_safe_goes_to_plain_nvcc(box, words, env, reason):
    box.script("nvcc", f'export CPATH=site\nexec {need("nvcc")} "$@"')
    box.script("long/nvcc", f'{need("nvcc")} "$@" \n{"#" * 5000}\nexit $?')
    (box.path / "cache").mkdir()
    (box.path / "cache/nvcc").symlink_to(need("ccache"))
    box.write("b.cu", "#error quickly\n")
    result = box.flagman(*words.split(), "-c", "b.cu", env=OVERLAP | env, status=1)
    assert "quickly" in result.stderr
    [note] = notes(box)
    assert note.startswith("overlap: plain nvcc, because") and reason in note


def test_a_script_that_only_starts_nvcc_is_no_obstacle(box):
    """Debian's /usr/bin/nvcc is one."""
    box.script("bin/nvcc", f'exec {need("nvcc")} "$@"')
    words = ["-isystem", "system", "--keep", "--keep-dir", "kept", "-MD", "-c", "a.cu"]
    alone = seen_after(box, "bin/nvcc", *words)
    assert alone[0] == 0 and seen_after(box, "flagman", "bin/nvcc", *words, env=OVERLAP) == alone
    assert notes(box) == [SIDE_BY_SIDE]


def test_explain_says_which_way_a_file_would_go(box):
    box.rules('speed = ["overlap"]')
    assert "side by side if a second core" in box.flagman("explain", "nvcc", "-c", "a.cu").stdout
    assert "because the command has" in box.flagman("explain", "nvcc", "-v", "-c", "a.cu").stdout
    assert "overlap" not in box.flagman("explain", "g++", "-c", "a.cpp").stdout


@pytest.mark.parametrize("mark", ["", "+"])
def test_a_second_core_takes_a_token_from_make_and_gives_it_back(box, mark):
    box.write("b.cu", "#error quickly\n")
    launch = f"\t-{mark}flagman nvcc -c b.cu\n"
    box.write(
        "Makefile",
        (
            f"spare:\n{launch}"
            "busy: other last\n"
            "other:\n\tuntil [ -e done ]; do sleep 0.05; done\n"
            f"last:\n{launch}\ttouch done\n"
        ).encode(),
    )
    assert "jobserver" not in box.run(need("make"), "-j2", "spare", env=OVERLAP).stderr
    assert notes(box) == [SIDE_BY_SIDE]
    box.run("make", "-j2", "busy", env=OVERLAP)
    assert notes(box) == [
        "overlap: nvcc's steps ran one after another, because the build had no job slot to spare"
    ]


def test_a_jobserver_in_a_named_pipe_gets_its_own_tokens_back(box):
    box.write("b.cu", "#error quickly\n")
    os.mkfifo(box.path / "tokens")
    pipe = os.open(box.path / "tokens", os.O_RDWR | os.O_NONBLOCK)
    os.write(pipe, b"x")
    make_flags = {"MAKEFLAGS": f"-j2 --jobserver-auth=fifo:{box.path}/tokens"}
    box.flagman("nvcc", "-c", "b.cu", env=OVERLAP | make_flags, status=1)
    assert notes(box) == [SIDE_BY_SIDE] and os.read(pipe, 10) == b"x"
    os.close(pipe)


def test_behind_ccache_a_miss_overlaps_and_a_hit_runs_nothing(box):
    env = OVERLAP | {"FLAGMAN_CHAIN": need("ccache")}
    words = ["flagman", "nvcc", "-isystem", "system", "-MD", "-MF", "a.d", "-c", "a.cu"]
    for path in box.path.rglob("*"):
        os.utime(path, (1e9, 1e9))  # ccache distrusts a header that is newer than the compile
    miss = seen_after(box, *words, env=env)
    assert miss[0] == 0 and notes(box) == [SIDE_BY_SIDE]
    assert box.records()[-1]["overlap"] == "taken"
    hit = seen_after(box, *words, env=env)
    assert hit[:3] == miss[:3] and hit[3]["a.o"] == miss[3]["a.o"]
    assert notes(box) == ["overlap: not needed, since ccache had the object"]
