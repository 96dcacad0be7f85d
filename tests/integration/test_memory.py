"""FLAGMAN_MEMORY admits compiles by their need, across builds and without a daemon."""

import os
import signal
import subprocess

import pytest
from harness import need
from processes import wait_until

# It holds as many mebibytes as its source's name says, and logs when it starts and ends.
HUNGRY_COMPILER = r"""
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    static void note(const char* sign, int size) {
      FILE* log = fopen(getenv("LOG"), "a");
      fprintf(log, "%s%d\n", sign, size);
      fclose(log);
    }
    int main(int argc, char** argv) {
      if (argc < 3) return 0;
      int size = atoi(argv[2]);
      note("+", size);
      volatile char* held = malloc((size_t)size << 20);
      for (size_t i = 0; i < (size_t)size << 20; i += 4096) held[i] = 1;
      usleep(400000);
      note("-", size);
    }
"""


@pytest.fixture(autouse=True)
def own_ledger(box):
    box.env.update(FLAGMAN_MEMORY_LEDGER=box.home / "ledger", LOG=box.path / "log")


def hungry_project(box, directory, sizes):
    if not box.exists("hungry"):
        box.run(need("gcc"), box.write("hungry.c", HUNGRY_COMPILER), "-o", "hungry")
    names = " ".join(f"{size}_{i}" for i, size in enumerate(sizes))
    recipe = f"\tflagman {box.path}/hungry -c $@.c -o $@.o\n"
    box.write(f"{directory}/Makefile", f"all: {names}\n{names}:\n{recipe}".encode())


def most_held(box):
    """In mebibytes, since the last call."""
    held = most = 0
    for change in box.read("log").split():
        held += int(change)
        most = max(most, held)
    (box.path / "log").unlink()
    return most


def test_builds_stay_within_one_budget_and_use_most_of_it(box):
    def build(*directories):
        words = [need("make"), "-s", "-j24", "-C"]
        budget = {"FLAGMAN_MEMORY": "1200M"}
        builds = [box.start(*words, directory, env=budget) for directory in directories]
        assert [build.wait() for build in builds] == [0] * len(builds)
        return most_held(box)

    for directory in ("one", "two"):
        hungry_project(box, directory, [300, 20, 20] * 5)
    assert build("one", "two") <= 1200  # no need is known yet
    assert 600 < build("one") <= 1200
    assert 600 < build("one", "two") <= 1200


def test_needs_come_from_a_build_that_had_no_budget(box):
    hungry_project(box, ".", [60] * 4)
    box.start_recording()
    box.run(need("make"), "-j4")
    most_held(box)
    box.rules('memory = "150M"')
    box.run("make", "-j4")
    assert 60 <= most_held(box) <= 150
    for record in box.records()[4:]:
        assert "as recorded" in record["notes"][0]
    shown = box.flagman("explain", "./hungry", "-c", "60_0.c", "-o", "60_0.o").stdout
    assert "as recorded, and would wait for its share of 150 MiB" in shown


def test_a_job_above_the_budget_runs_alone(box):
    hungry_project(box, ".", [50] * 3)
    box.run(need("make"), "-j3", env={"FLAGMAN_MEMORY": "10M"})
    assert most_held(box) == 50


def test_a_wait_ends_with_the_holder_or_on_a_signal_and_is_no_part_of_the_time(box):
    def launch(name):
        return box.start(box.executable, "./cc", "-c", name, env={"FLAGMAN_MEMORY": "1M"})

    def slots():
        return (box.home / "ledger").stat().st_size // 64 - 1

    box.start_recording()
    box.script("cc", 'touch "$2.started"; [ "$2" != holder.c ] || exec sleep 600')
    holder = launch("holder.c")
    wait_until(lambda: box.exists("holder.c.started"))
    impatient, patient = launch("impatient.c"), launch("patient.c")
    wait_until(lambda: slots() == 3)
    impatient.terminate()
    assert impatient.wait() == -signal.SIGTERM
    with pytest.raises(subprocess.TimeoutExpired):
        patient.wait(0.3)
    released = box.write("released").stat().st_mtime
    holder.kill()
    assert holder.wait() == -signal.SIGKILL and patient.wait() == 0
    assert not box.exists("impatient.c.started") and box.records()[-1]["start"] >= released


@pytest.mark.parametrize(
    "death",
    [
        "kill -KILL $$",
        "echo 'g++: fatal error: Killed signal terminated program cc1plus' >&2; exit 1",
    ],
)
def test_a_killed_compile_is_tried_once_more(box, death):
    budget = {"FLAGMAN_MEMORY": "auto"}
    box.start_recording()
    box.script(
        "cc",
        f"[ $1 = -c ] || exit; echo >> tries; [ $(wc -l < tries) != $LUCKY ] || exit 0; {death}",
    )
    result = box.flagman("./cc", "-c", "a.c", env=budget | {"LUCKY": 2})
    assert "trying once more, alone" in result.stderr
    assert "once more" in box.records()[0]["notes"][-1]
    assert box.flagman("./cc", "-c", "a.c", env=budget | {"LUCKY": 0}, status=None).returncode != 0
    assert box.flagman("./cc", "-c", "a.c", env={"LUCKY": 0}, status=None).returncode != 0
    assert box.read("tries").count("\n") == 2 + 2 + 1


def test_an_ordinary_failure_is_not_tried_again(box):
    box.script("cc", "[ $1 = -c ] || exit; echo >> tries; exit 1")
    box.flagman("./cc", "-c", "a.c", env={"FLAGMAN_MEMORY": "1G"}, status=1)
    assert box.read("tries") == "\n"


def test_without_a_ledger_the_compile_goes_on_with_a_warning(box):
    box.script("cc", "touch a.o")
    env = {"FLAGMAN_MEMORY": "1G", "FLAGMAN_MEMORY_LEDGER": os.path.join("no", "such")}
    assert "outside the memory budget" in box.flagman("./cc", "-c", "a.c", env=env).stderr
    assert box.exists("a.o")


def test_a_bad_setting_is_named_with_its_place(box):
    result = box.flagman("gcc", "-c", "a.c", env={"FLAGMAN_MEMORY": "12"}, status=2)
    assert 'FLAGMAN_MEMORY: "12" is not a size with its unit' in result.stderr
    box.rules('speed = ["overlapped"]')
    result = box.flagman("gcc", "-c", "a.c", status=2)
    assert "flagman.toml:2:" in result.stderr and "overlap, host-only" in result.stderr
