"""What a search does to the files of a build, and to the user's files among them."""

import os
import random
import shutil
import signal
import threading
import time
from pathlib import Path

import pytest
from bisecting import (
    OVERFLOW,
    PUNNING,
    bisect,
    cmake_project,
    contents,
    cures,
    make_project,
    start,
    write_sources,
)
from harness import need
from processes import processes_in, wait_until


def libtool_project(box):
    """A shared and a static library, of which the faulty file is in a convenience library."""
    need("autoreconf", "libtoolize", "make")
    write_sources(box, 4, {2: PUNNING})
    box.write(
        "configure.ac",
        """
        AC_INIT([parts], [1])
        AM_INIT_AUTOMAKE([foreign])
        AC_PROG_CC
        LT_INIT
        AC_CONFIG_FILES([Makefile])
        AC_OUTPUT
        """,
    )
    box.write(
        "Makefile.am",
        """
        noinst_LTLIBRARIES = libinner.la
        libinner_la_SOURCES = f02.c f03.c
        lib_LTLIBRARIES = libparts.la
        libparts_la_SOURCES = f00.c f01.c
        libparts_la_LIBADD = libinner.la
        bin_PROGRAMS = app
        app_SOURCES = main.c
        app_LDADD = libparts.la
        """,
    )
    box.run("autoreconf", "-i")
    box.flagman("record", "--", "sh", "-c", "./configure --disable-dependency-tracking && make")


def project_of(box, tool):
    """Returns the build, its program, the file with the fault, and the command that rebuilds."""
    if tool in ("make", "libtool"):
        if tool == "make":
            make_project(box, {2: PUNNING})
            return ".", "bin/app", "bin/app", ["flagman", "record", "--", "make"]
        libtool_project(box)
        return ".", "./app", ".libs/libparts.so", ["flagman", "record", "--", "make"]
    write_sources(box, 4, {2: PUNNING})
    lines = """
        add_compile_options(-O2)
        add_library(parts f00.c f01.c f02.c f03.c)
        add_executable(app main.c)
        target_link_libraries(app parts)
        """
    cmake_project(box, lines)
    return "build", "build/app", "build/app", ["ninja", "-C", "build"]


class User:
    """Edits and adds files in the build that look like its own, and knows how each should be."""

    def __init__(self, directory, program, chance):
        self._directory, self._chance = directory, chance
        archive = next(directory.rglob("libparts.a")).read_bytes()
        self._beginnings = {"job.sub": b"#SBATCH", "go.mod": b"module", "f02.smod": b"notes"}
        self._beginnings |= {"app.good": program, "runs/tool": Path("/bin/true").read_bytes()}
        self._beginnings |= {"libparts.good.a": archive, "mine.o": b""}
        self._states = {}
        self._harmed = []
        for name in self._beginnings:
            self._save(name, name)

    def _state(self, name):
        path = self._directory / name
        return path.exists() and (path.read_bytes(), path.stat().st_mtime_ns)

    def _save(self, name, kind):
        path = self._directory / name
        path.parent.mkdir(exist_ok=True)
        draft = self._directory.parent / "draft"
        draft.write_bytes(self._beginnings[kind] + self._chance.randbytes(8))
        draft.chmod(0o755)
        self._states[name] = (draft.read_bytes(), draft.stat().st_mtime_ns)
        draft.rename(path)

    def work(self, stop):
        while not stop.wait(0.02):
            self._harmed = self.harmed()
            kind = self._chance.choice(sorted(self._beginnings))
            folder = self._chance.choice(["", "", "", "new-1-", "new-2-"])
            self._save(folder + kind, kind)

    def harmed(self):
        return self._harmed or [n for n, state in self._states.items() if self._state(n) != state]


@pytest.mark.parametrize("tool", ["make", "ninja", "libtool"])
def test_killed_at_random_moments_it_harms_no_file_leaves_a_right_build_and_resumes(box, tool):
    build, program, faulty, rebuild = project_of(box, tool)
    right = (box.path / faulty).read_bytes()
    user = User(box.path / build, right, random.Random(tool))
    runs = box.tmp / "runs"
    runs.touch()
    # The test stalls past a limit, so that no search ends before its kill.
    limit = box.write(box.tmp / "limit", "0")
    test = f"echo >> {runs}; [ $(wc -c < {runs}) -le $(cat {limit}) ] || sleep 600; {program}"
    chance = random.Random(tool)
    stop = threading.Event()
    worker = threading.Thread(target=user.work, args=(stop,))
    worker.start()
    try:
        # Most kills follow a run of the test, so they fall within the search on any machine.
        for kills in range(1, 9):
            target = runs.stat().st_size + (kills % 4 != 1)
            limit.write_text(str(target + 1))
            search = start(box, build, test)
            wait_until(lambda: runs.stat().st_size >= target or search.poll() is not None)
            time.sleep(chance.uniform(0, 0.6 if tool == "libtool" else 0.15))
            assert search.poll() is None
            os.killpg(search.pid, chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
            search.wait(timeout=60)
            wait_until(lambda: processes_in(box.path) + processes_in(box.path / "build") == [])
            if chance.random() < 0.6:
                box.run(*rebuild)
                assert (box.path / faulty).read_bytes() == right
        limit.write_text("1000")
        report = bisect(box, build=build, test=test)
    finally:
        stop.set()
        worker.join()
    assert user.harmed() == []
    assert cures(report) == {"f02.c": ["-fno-strict-aliasing"]}
    # Only a run that a kill cut short is made again.
    assert runs.stat().st_size <= report["test_runs"] + kills
    assert (box.path / faulty).read_bytes() == right


def test_libtool_with_copies_and_a_written_rule(box):
    libtool_project(box)
    before = contents(box, dates=False)
    options = ["--program=app", "--parallel=4", "--confirm=2", "--try=-fno-strict-aliasing"]
    report = bisect(box, *options, "--write", test="{program}")
    assert cures(report) == {"f02.c": ["-fno-strict-aliasing"]}
    after = contents(box, dates=False)
    assert after.pop("flagman.toml") and after == before
    box.flagman("record", "--", "make")
    box.run("./app")
    assert box.json("retest", ".", "--test=./app")["rules"][0]["needed"]


def stalled_in_a_trial(box):
    """A search whose test is running on the first trial that passes, and only the first time."""
    mark = box.tmp / "stalled"
    test = f"./app && {{ [ -e {mark} ] || {{ touch {mark}; sleep 600; }}; }}"
    search = start(box, ".", test)
    wait_until(mark.exists)
    return search, test


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("when", ["before", "after"])
def test_an_output_that_the_user_has_replaced_stays_the_users(box, ending, when):
    make_project(box, {1: OVERFLOW}, count=2)
    search, test = stalled_in_a_trial(box)

    def replace():
        shutil.copy("/bin/false", box.path / "bin/app")
        return contents(box)["bin/app"]

    mine = replace() if when == "before" else None
    os.killpg(search.pid, ending)
    search.wait()
    mine = mine or replace()
    assert contents(box)["bin/app"] == mine
    assert cures(bisect(box, test=test)) == {"f01.c": ["-fwrapv"]}
    assert contents(box)["bin/app"] == mine


def test_what_the_user_has_built_by_hand_keeps_its_date(box):
    make_project(box, {1: OVERFLOW}, count=2)
    box.write("aside.c", "int main(void) { return 0; }\n")
    box.flagman("record", "--", "sh", "-c", "gcc main.o libparts.a -o kept; gcc aside.c -o aside")
    before = contents(box)
    search, _ = stalled_in_a_trial(box)
    during = contents(box)
    os.killpg(search.pid, signal.SIGTERM)
    search.wait()
    for name in "kept", "aside":
        assert before[name] == during[name] == contents(box)[name]


def test_a_program_that_its_recipe_removes_first_outlasts_an_update(box):
    makefile = "CFLAGS = -O2\napp: main.o f00.o ; rm -f $@ && $(CC) $^ -o $@\n"
    make_project(box, {0: OVERFLOW}, count=1, makefile=makefile)
    (box.path / "main.c").touch()
    before = contents(box)
    assert cures(bisect(box, "--try=-fwrapv", test="./app")) == {"f00.c": ["-fwrapv"]}
    assert contents(box) == before


@pytest.mark.parametrize("has_lock", [True, False], ids=["shared locks", "locks for each node"])
def test_a_second_search_from_another_node_stops_and_a_dead_one_is_taken_over(box, has_lock):
    make_project(box, {1: OVERFLOW}, count=2)
    search, test = stalled_in_a_trial(box)
    if not has_lock:
        (box.path / ".flagman/trials/lock").unlink()
    before = contents(box)
    elsewhere = {"FLAGMAN_HOST": "login2"}
    refusal = box.flagman("bisect", ".", "--test=true", env=elsewhere, status=2)
    assert "on testhost is already searching" in refusal.stderr and contents(box) == before
    os.killpg(search.pid, signal.SIGKILL)
    search.wait()
    report = box.json("bisect", ".", "--test", test, env=elsewhere)
    assert cures(report) == {"f01.c": ["-fwrapv"]}


def test_a_search_that_was_taken_for_dead_stops_and_touches_nothing(box):
    make_project(box, {1: OVERFLOW}, count=2)
    search, test = stalled_in_a_trial(box)
    os.killpg(search.pid, signal.SIGSTOP)
    (box.path / ".flagman/trials/lock").unlink()
    box.flagman("bisect", ".", "--test", test, env={"FLAGMAN_HOST": "login2"})
    before = contents(box)
    os.killpg(search.pid, signal.SIGCONT)
    assert search.wait(timeout=60) == 2 and contents(box) == before
