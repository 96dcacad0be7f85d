"""Signals, crowds and broken disks cost no record, and leave nothing behind."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import need
from processes import blocked_on_the_pipe, processes_in, wait_until


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("compiler", ["g++", "nvcc_wrapper"])
def test_a_signal_ends_the_whole_tree_and_its_files(box, stop, compiler):
    """The source includes a pipe, so the compiler's child waits for as long as it takes."""
    need("nvcc")
    box.start_recording()
    os.mkfifo(box.path / "never.h")
    box.write("a.cpp", '#include "never.h"\n')
    box.write("a.o", "from an earlier build")
    words = [box.executable, "g++"] if compiler == "g++" else [box.nvcc_wrapper]
    with box.start(*words, "-c", "a.cpp") as launch:
        wait_until(lambda: any(box.tmp.iterdir()) and blocked_on_the_pipe(box))
        launch.send_signal(stop)
        assert launch.wait() == -stop
    assert processes_in(box.path) == [] and list(box.tmp.iterdir()) == [] and not box.exists("a.o")
    assert box.records()[0]["signal"] == stop


def test_flagman_ends_as_a_compiler_that_crashed(box):
    box.script("cc", "echo half > a.o; sleep 600 & kill -SEGV $$")
    box.flagman("./cc", "-c", "a.c", status=-signal.SIGSEGV)
    assert not box.exists("a.o") and processes_in(box.path) == []


def test_a_killed_flagman_takes_its_compiler_along(box):
    box.script("cc", "exec sleep 600")
    with box.start(box.executable, "./cc", "-c", "a.c") as launch:
        wait_until(lambda: "sleep" in processes_in(box.path))
        launch.kill()
    wait_until(lambda: processes_in(box.path) == [])


@pytest.fixture
def idle_compiler(box):
    box.start_recording()
    return shutil.copy(need("true"), box.path / "idle")


def recorded_sources(box):
    result = box.flagman("db")
    return sorted(Path(entry["file"]).name for entry in json.loads(result.stdout)), result.stderr


def test_ten_thousand_launches_at_once_leave_as_many_records(box, idle_compiler):
    names = [f"{i}.c" for i in range(10000)]
    launch = 'FLAGMAN_HOST=node$((${1%.c} % 4)) exec flagman "$0" -c "$1"'
    result = box.run(
        "xargs", "-P64", "-n1", "sh", "-c", launch, idle_compiler, stdin="\n".join(names)
    )
    assert result.stderr == "" and len(list(box.path.glob(".flagman/node?.jsonl"))) == 4
    assert len(box.records()) == len(names)
    assert recorded_sources(box) == (sorted(names), "")


def test_launchers_killed_at_random_cost_no_finished_record(box, idle_compiler):
    generator = random.Random(6)
    delays = [generator.choice([None, generator.random() / 100]) for _ in range(1500)]

    def finishes(i):
        with box.start(
            box.executable, idle_compiler, f"-DPAD={'x' * 9000}", "-c", f"{i}.c"
        ) as launch:
            if delays[i] is not None:
                time.sleep(delays[i])
                launch.kill()
            return launch.wait() == 0

    with ThreadPoolExecutor(32) as pool:
        finished = {
            f"{i}.c" for i, done in enumerate(pool.map(finishes, range(len(delays)))) if done
        }
    assert finished and finished <= set(recorded_sources(box)[0])


def test_a_torn_line_costs_that_record_alone(box, idle_compiler):
    journal = box.path / ".flagman/testhost.jsonl"
    for name in ("a.c", "torn.c"):
        box.flagman(idle_compiler, "-c", name)
    os.truncate(journal, journal.stat().st_size - 40)
    box.flagman(idle_compiler, "-c", "b.c")
    sources, warning = recorded_sources(box)
    assert sources == ["a.c", "b.c"] and "1 damaged line" in warning


def test_the_journal_is_trimmed_during_a_build_without_loss(box, idle_compiler):
    """Ten rounds of 8 KB commands would make 40 MB."""
    names = [f"{i}.c" for i in range(50)]
    words = ["xargs", "-P16", "-n1", "flagman", idle_compiler, f"-DPAD={'x' * 8000}"]
    for round_number in range(10):
        stdin = "\n".join(names * 10)
        box.run(
            *words, f"-DROUND={round_number}", "-c", stdin=stdin, env={"FLAGMAN_RECORD_LIMIT": 1}
        )
        entries = json.loads(box.flagman("db").stdout)
        assert len(entries) == 50 and all(
            f"-DROUND={round_number}" in e["arguments"] for e in entries
        )
    assert sum(path.stat().st_size for path in box.path.glob(".flagman/*")) < 4 << 20


def journal_bytes(box):
    return sum(path.stat().st_size for path in box.path.glob(".flagman/*"))


@pytest.mark.parametrize("idle", [True, False], ids=["idle", "just used"])
def test_records_stay_near_their_limit_across_many_hosts(box, idle_compiler, idle):
    """Twenty hosts write 600 KB each, and none passes the limit alone."""
    names = [f"{i}.c" for i in range(6)]
    for host in range(20):
        env = {"FLAGMAN_RECORD_LIMIT": 1, "FLAGMAN_HOST": f"runner{host}"}
        for name in names:
            box.flagman(
                idle_compiler, f"-DHOST={host}", f"-DPAD={'x' * 100000}", "-c", name, env=env
            )
        for path in box.path.glob(".flagman/*.jsonl") if idle else ():
            os.utime(path, (time.time() - 3600,) * 2)
        assert journal_bytes(box) < 3 << 20
    entries = json.loads(box.flagman("db").stdout)
    assert [entry["arguments"][1] for entry in entries] == ["-DHOST=19"] * len(names)


def test_trims_that_run_at_once_leave_no_copies(box, idle_compiler):
    box.flagman(idle_compiler, "-c", "a.c")
    [record] = box.records()
    lines = [json.dumps({**record, "output": f"{i}.o"}, separators=(",", ":")) for i in range(300)]
    for _ in range(5):
        for name in ("testhost", "a.kept-1", "b.kept-2"):
            box.write(f".flagman/{name}.jsonl", "\n".join(lines) + "\n")
        trims = [box.start(box.executable, "db", "--trim") for _ in range(8)]
        assert [trim.wait() for trim in trims] == [0] * len(trims)
        assert len(list(box.path.glob(".flagman/*.*"))) == 1 and len(box.records()) == len(lines)


def test_what_an_interrupted_trim_took_is_read_and_later_taken_over(box, idle_compiler):
    box.flagman(idle_compiler, "-c", "a.c")
    journal = box.path / ".flagman"
    (journal / "testhost.jsonl").rename(journal / f"b.taken-{int(time.time()) - 3600}-1.jsonl")
    os.utime(box.write(".flagman/b.kept-1.jsonl.draft", "{"), (0, 0))
    assert recorded_sources(box) == (["a.c"], "")
    box.flagman("db", "--trim")
    [kept] = journal.glob("*.*")
    assert kept.name.startswith("testhost.kept-") and recorded_sources(box) == (["a.c"], "")


def assert_compiles_with_at_most_one_warning(box, warnings, **options):
    source = box.write("a.c", "int a;\n")
    words = [box.executable, "gcc", "-c", source, "-o", box.tmp / "a.o"]
    with box.start(*words, stderr=subprocess.PIPE, **options) as launch:
        lines = launch.communicate()[1].decode().splitlines()
    assert launch.returncode == 0 and (box.tmp / "a.o").exists()
    assert len(lines) == warnings and all(line.startswith("flagman: warning:") for line in lines)


def test_a_full_disk(box):
    box.start_recording()
    (box.path / ".flagman/testhost.jsonl").symlink_to("/dev/full")
    (box.home / ".cache/flagman").mkdir(parents=True)
    (box.home / ".cache/flagman/facts").symlink_to("/dev/full")
    assert_compiles_with_at_most_one_warning(box, 1)


def test_a_quota_that_is_reached(box):
    box.write(".flagman/testhost.jsonl", b"\n" * 100000)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))

    assert_compiles_with_at_most_one_warning(box, 1, preexec_fn=limit)


def test_a_read_only_build_directory(box):
    box.write("CMakeCache.txt")
    box.write("a.c", "int a;\n")
    box.path.chmod(0o555)
    # Without this capability root heeds permissions too.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    result = box.run(*as_user, box.executable, "gcc", "-c", "a.c", "-o", box.tmp / "a.o")
    assert result.stderr.count("\n") == 1 and "is not recorded" in result.stderr


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-3] + b"999", lambda data: os.urandom(70000)]
)
def test_a_corrupt_fact_cache(box, damage):
    box.start_recording()
    assert_compiles_with_at_most_one_warning(box, 0)
    cache = box.home / ".cache/flagman/facts"
    cache.write_bytes(damage(cache.read_bytes()))
    assert_compiles_with_at_most_one_warning(box, 0)
    first, second = (record["toolchain"] for record in box.records())
    assert first == second and first["version"]
