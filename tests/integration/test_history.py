"""A directory's builds: `history`, BUILD@N, `stats --against`, and what a trim keeps of them."""

import json
import random
import re
import time

import pytest
from harness import need

MAKEFILE = """
    CFLAGS = -O1
    app: a.o b.o ; $(CC) $^ -o $@
    %.o: %.c ; $(CC) $(CFLAGS) -c $< -o $@
"""
DAY = 24 * 60 * 60


@pytest.fixture
def project(box):
    box.write("a.c", "int main(void) { return 0; }\n")
    box.write("b.c", "int b;\n")
    box.write("Makefile", MAKEFILE)
    box.start_recording()
    return box


def make(box, *words, **options):
    box.flagman("record", "--", "make", "-B", "CC=gcc", *words, **options)


def changes(groups):
    return [(one["topic"], one["a"], one["b"]) for group in groups for one in group["changes"]]


def history(box, build=".", **options):
    """The changes of each build, the oldest first."""
    builds = box.json("history", build, **options)["builds"]
    return [changes(build["groups"]) for build in reversed(builds)]


class Journal:
    """Writes the records of builds that never ran, after the pattern of one that did."""

    def __init__(self, box):
        box.start_recording()
        box.write("s.c")
        box.flagman("gcc", "-c", "s.c", "-o", "s.o")
        [self.path] = (box.path / ".flagman").glob("*.jsonl")
        self.pattern = self.path.read_text()
        self.path.unlink()
        self.clock = time.time() - 20 * DAY

    def build(self, files, *options, pause=1, **fields):
        self.clock += pause
        run = f"run-{self.clock}"
        with self.path.open("a") as file:
            for name in files:
                record = json.loads(self.pattern.replace('"s.', f'"{name}.'))
                record["asked"] += options
                record["freshness"]["run"] = run
                self.clock += 0.01
                record.update(
                    start=round(self.clock, 2), wall_seconds=1, cpu_seconds=1, peak_memory=9 << 20
                )
                record.update(fields)
                file.write(json.dumps(record, separators=(",", ":")) + "\n")


def test_each_kind_of_change_is_named_once(project):
    box = project
    module = {"CPATH": "/sw/x/2", "LOADEDMODULES": "x/2"}
    make(box, env={"CPATH": "/sw/x/1", "LOADEDMODULES": "x/1"})
    make(box, "CFLAGS=-O2", env={"CPATH": "/sw/x/1", "LOADEDMODULES": "x/1"})
    make(box, "CFLAGS=-O2", env=module)
    make(box, "CFLAGS=-O2", env=module)
    rule = '[[rule]]\nid = "calm"\nwhy = "A reason."\nwhen = { source = "b.c" }\nadd = ["%s"]\n'
    for option in ("-O0", "-O1"):
        box.rules(rule % option)
        make(box, "CFLAGS=-O2", env=module)
    box.run("rm", "a.o", "b.o")
    make(box, f"CC={need('clang')}", "CFLAGS=-O2", env=module)
    found = history(box)
    assert found[:6] == [
        [],
        [("option", "-O1", "-O2")],
        [("modules", "x/1", "x/2"), ("CPATH", "/sw/x/1", "/sw/x/2")],
        [],
        [("option", "-O2", "-O0"), ("rules", "none", "calm")],
        [("option", "-O0", "-O1"), ("rule calm", "-O0", "-O1")],
    ]
    [[(topic, before, after)]] = found[6:]
    assert (topic, before.split()[0], after.split()[0]) == ("compiler", "gcc", "clang")
    for ago in range(6):
        groups = box.json("diff", f".@{ago + 1}", f".@{ago}", status=None)["groups"]
        assert changes(groups) == found[-1 - ago]


def test_a_variable_that_a_rule_sets_is_a_change(project):
    for value in "12":
        project.rules(f'[[rule]]\nid = "r"\nwhy = "A reason."\nenv = {{ TUNING = "{value}" }}\n')
        make(project)
    assert ("TUNING", "1", "2") in history(project)[1]


def test_a_compiler_that_was_replaced_under_its_name_is_a_change(project):
    for options in ("", "-funroll-loops"):
        project.script("bin/site-gcc", f'exec gcc {options} "$@"')
        make(project, "CC=flagman bin/site-gcc")
    assert history(project)[1][0][0] == "installation of bin/site-gcc"


def test_typed_commands_are_one_build_until_an_output_is_made_again(project):
    for level in ("-O0", "-O2"):
        project.flagman("gcc", level, "-c", "a.c")
        project.flagman("gcc", "-c", "b.c")
        project.flagman("gcc", "a.o", "b.o", "-o", "app")
    assert history(project) == [[], [("option", "-O0", "-O2")]]


def test_a_run_that_only_preprocesses_is_no_build(project):
    for level in ("-O0", "-O2"):
        make(project, f"CFLAGS={level}")
        project.flagman("gcc", "-M", "a.c")
    assert history(project) == [[], [("option", "-O0", "-O2")]]


def test_every_reader_takes_a_build_of_the_past(project):
    box = project
    box.write("b.c", "int b = missing;\n")
    make(box, status=2)
    box.write("b.c", "int b;\n")
    make(box, "CFLAGS=-O3")
    assert "-O1" in box.explained("--build", ".@1", "a.c")[1]
    assert all("-O1" in entry["arguments"] for entry in box.json("db", ".@1"))
    assert box.json("stats", ".@1")["commands"] == 2
    assert "missing" in box.flagman("why", ".@1", status=None).stdout
    assert "failed-command" in box.audit(".@1") and "bypassed-object" not in box.audit(".@1")
    assert box.audit(".@0") == box.audit(".") == {}
    box.flagman("bundle", ".@1", "-o", "then.tar.gz")
    assert "-O1 -> -O3" in box.flagman("diff", "then.tar.gz", ".", status=1).stdout
    assert [build["ago"] for build in box.json("history", ".@1")["builds"]] == [1]
    for words in (["db", "--trim"], ["bisect", "--test", "true"]):
        assert "a build of the past" in box.flagman(*words, ".@1", status=2).stderr


@pytest.mark.parametrize(
    "moment, message",
    [
        ("1", "goes back to .@0"),
        ("1999-01-01", "goes back to .@0"),
        ("2026-02-30", "neither a number"),
        ("-1", "neither a number"),
        ("yesterday", "neither a number"),
    ],
)
def test_a_moment_without_a_build(project, moment, message):
    make(project)
    assert message in project.flagman("diff", f".@{moment}", ".", status=2).stderr


def test_a_directory_may_have_such_a_name_itself(project):
    make(project)
    project.run("cp", "-r", project.path, project.tmp / "b")
    project.run("cp", "-r", project.path, project.tmp / "b@7")
    project.flagman("diff", project.tmp / "b@7", project.tmp / "b@7@0")


def test_a_day_ends_at_the_users_midnight(box):
    journal = Journal(box)
    journal.clock = 1796166000  # 2026-12-01 23:00 UTC
    journal.build("a", "-O1")
    journal.build("a", "-O2", pause=2 * 60 * 60)
    for zone, level in (("UTC0", "-O1"), ("PST8", "-O2")):
        assert level in box.json("db", ".@2026-12-01", env={"TZ": zone})[0]["arguments"]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_source_that_has_left_the_project(box, generator):
    box.write("main.c", "int main(void) { return 0; }\n")
    box.write("old.c")
    for sources in ("main.c old.c", "main.c old.c", "main.c", "main.c"):
        box.write("CMakeLists.txt", f"project(p C)\nadd_executable(app {sources})\n")
        box.cmake("-Wno-dev", generator=generator)
        (box.path / "main.c").touch()
        box.build()
    box.flagman("db", "--trim", "build")
    assert box.flagman("diff", "build@1", "build").stdout == "no difference in 2 commands\n"
    assert "only in build@2: old.c" in box.flagman("diff", "build@2", "build", status=1).stdout


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_librarys_source_that_leaves_and_returns(box, generator):
    for name in "ab":
        box.write(f"{name}.c", f"int {name};\n")
    for sources in ("a.c b.c", "a.c", "a.c b.c"):
        box.write("CMakeLists.txt", f"project(p C)\nadd_library(part STATIC {sources})\n")
        box.cmake("-Wno-dev", generator=generator)
        (box.path / "a.c").touch()
        box.build()
    assert [len(box.json("db", f"build@{ago}")) for ago in range(3)] == [2, 1, 2]
    last, middle, _ = box.json("history", "build")["builds"]
    assert last["new"] == middle["gone"] == [str(box.path / "b.c")]


def test_a_source_is_followed_into_a_unity_build_and_another_target(project):
    box = project
    for target, level, unity in (("x", 1, "OFF"), ("x", 2, "ON"), ("x", 2, "OFF"), ("y", 3, "OFF")):
        box.write("CMakeLists.txt", f"project(p C)\nadd_library({target} STATIC a.c b.c)\n")
        box.cmake("-Wno-dev", f"-DCMAKE_C_FLAGS=-O{level}", f"-DCMAKE_UNITY_BUILD={unity}")
        box.build()
    expected = [[], [("option", "-O1", "-O2")], [], [("option", "-O2", "-O3")]]
    assert history(box, "build") == expected
    assert not any(build["new"] for build in box.json("history", "build")["builds"])
    for ago in range(3):
        found = box.json("diff", f"build@{ago + 1}", f"build@{ago}", status=None)
        assert changes(found["groups"]) == expected[-1 - ago]
        assert found["compared"] == 2 and not found["only_in_a"] and not found["only_in_b"]


@pytest.mark.parametrize("how", [["mv"], ["cp", "-a"]])
def test_a_history_goes_on_after_a_move(box, how):
    box.write("old/a.c", "int main(void) { return 0; }\n")
    box.write("old/b.c")
    box.write("old/Makefile", MAKEFILE.replace("-c $<", "-I$(CURDIR)/include -c $<"))
    make(box, cwd="old")
    box.run(*how, "old", "new")
    make(box, "a.o", "CFLAGS=-O2", cwd="new")
    assert history(box, "new") == [[], [("option", "-O1", "-O2")]]
    found = box.json("diff", "new@1", "new", status=1)
    assert changes(found["groups"]) == [("option", "-O1", "-O2")] and found["compared"] == 3
    assert len(box.json("db", "new")) == 2


def test_a_hit_of_the_makefiles_own_cache_is_recorded(project):
    need("ccache")
    project.write("Makefile", "CC = ccache gcc\nall: ; $(CC) $(CFLAGS) -c a.c\n\tccache -s")
    for level in "020":
        shown = project.flagman("record", "--", "make", f"CFLAGS=-O{level}").stdout
    assert re.search(r"Hits: +1 /", shown)
    assert history(project) == [[], [("option", "-O0", "-O2")], [("option", "-O2", "-O0")]]


def test_a_cache_that_chooses_the_compiler_goes_on_doing_so(project):
    need("ccache")
    project.script("tools/cc", f'exec {need("clang")} "$@"')
    make(project, "CC=ccache cc", env={"CCACHE_PATH": project.path / "tools"})
    assert b"clang" in (project.path / "a.o").read_bytes()
    make(project, "CC=ccache cc --ccache-skip -O1", status=None)
    make(project, "CC=ccache cc --ccache-skip -O1")


def test_fortran_that_an_earlier_build_has_preprocessed(box):
    need("gfortran")
    box.write("a.F90", "module a\nend module\n")
    box.write("CMakeLists.txt", "project(p Fortran)\nadd_library(part STATIC a.F90)\n")
    box.cmake("-Wno-dev")
    box.build()
    (box.path / "build/CMakeFiles/part.dir/a.F90.o").unlink()
    box.build()
    assert history(box, "build") == [[], []]


def test_an_object_that_a_build_makes_twice(project):
    project.write("Makefile", "all:\n\t$(CC) -DN=$N -c a.c\n\tmv a.o b.o\n\t$(CC) -DN=8 -c a.c")
    for number in (4, 2):
        make(project, f"N={number}")
    assert history(project) == [[], [("option", "-DN=4", "-DN=2")]]
    assert (
        "not compared: the earlier commands for a.c" in project.flagman("diff", ".@1", ".").stdout
    )


def test_ninjas_two_steps_for_fortran_are_one_command(box):
    need("gfortran")
    box.write("p.F90", "program p\nend\n")
    box.write("CMakeLists.txt", "project(p Fortran)\nadd_executable(app p.F90)\n")
    for value in "12":
        box.cmake("-Wno-dev", f"-DCMAKE_Fortran_FLAGS=-DN={value}")
        box.build()
    assert history(box, "build")[1] == [("option", "-DN=1", "-DN=2")]


@pytest.mark.parametrize("layout", ["plain", "packed", "worktree", "detached"])
def test_the_commit_of_the_sources(project, layout):
    box = project
    git = [need("git"), "-c", "user.name=A", "-c", "user.email=a@example.org"]
    box.run(*git, "init", "-q")
    box.run(*git, "add", "a.c", "b.c", "Makefile")
    box.run(*git, "commit", "-qm", "First")
    place = "other" if layout == "worktree" else "."
    if layout == "worktree":
        box.run(*git, "worktree", "add", "other")
    if layout == "detached":
        box.run(*git, "checkout", "--detach")
    commits = []
    for target in ("app", "a.o"):
        box.run(*git, "commit", "--allow-empty", "-qm", target, cwd=place)
        if layout == "packed":
            box.run(*git, "pack-refs", "--all")
        commits.append(box.run("git", "rev-parse", "HEAD", cwd=place).stdout.strip())
        make(box, target, cwd=place)
    assert [build["commit"] for build in box.json("history", place)["builds"]] == commits[::-1]
    assert f"{commits[0][:12]} -> {commits[1][:12]}" in box.flagman("history", place).stdout
    assert box.json("diff", ".@1", ".", cwd=place)["commits"] == commits


@pytest.mark.parametrize(
    "fields, is_named",
    [
        ({"wall_seconds": 2009, "cpu_seconds": 2000}, True),
        ({"peak_memory": 900 << 20}, True),
        ({"wall_seconds": 9}, True),
        ({"wall_seconds": 1.8, "cpu_seconds": 1.7, "peak_memory": 30 << 20}, False),
        ({"wall_seconds": 9, "cpu_seconds": 9, "exit_status": 1}, False),
    ],
)
def test_a_jump(box, fields, is_named):
    journal = Journal(box)
    journal.build("abc")
    journal.build("b", **fields)
    files = [str(box.path / "b.c")] * is_named
    assert [jump["file"] for jump in box.json("stats", "--against", ".@1")["jumps"]] == files
    assert [jump["file"] for jump in box.json("history")["builds"][0]["jumps"]] == files
    assert ("b.c" in box.flagman("stats", ".", "--against", ".@1").stdout) == is_named


def test_a_busy_machine_and_a_caches_hit_make_no_jump(box):
    journal = Journal(box)
    journal.build("abcd", chain=["ccache"])
    journal.build("abcd", chain=["ccache"], wall_seconds=0.01, cpu_seconds=0.01)
    journal.build("abcd", chain=["ccache"])
    journal.build("abcd", chain=["ccache"], wall_seconds=6)
    assert [build["jumps"] for build in box.json("history")["builds"]] == [[]] * 4


def test_a_larger_compiler_makes_no_jump(box):
    journal = Journal(box)
    for mebibytes in (40, 100, 900):
        journal.build("abc", peak_memory=mebibytes << 20)
    assert [len(build["jumps"]) for build in box.json("history")["builds"]] == [3, 0, 0]


def test_stats_against_a_build_in_another_place(project):
    box = project
    make(box)
    box.run("cp", "-r", box.path, box.tmp / "copy")
    box.script(box.tmp / "slow-gcc", 'case "$*" in *b.c*) sleep 1.5; esac; exec gcc "$@"')
    box.run("sh", "-c", "rm -r *.o .flagman/*", cwd=box.tmp / "copy")
    box.run("make", f"CC=flagman {box.tmp}/slow-gcc", cwd=box.tmp / "copy")
    found = box.json("stats", box.tmp / "copy", "--against", ".")
    assert found["commands"] == 3
    assert [jump["file"] for jump in found["jumps"]] == [str(box.tmp / "copy/b.c")]


def size_of(box):
    return sum(path.stat().st_size for path in (box.path / ".flagman").rglob("*") if path.is_file())


def test_a_trim_within_the_limit_changes_no_history(box):
    journal = Journal(box)
    for level in "1123":
        journal.build("abc", f"-O{level}")
        before = box.json("history")
        box.flagman("db", "--trim")
        assert box.json("history") == before and len(box.records()) == 3


def test_repeats_give_way_before_changes(box):
    journal, files = Journal(box), [f"f{number}" for number in range(50)]
    journal.build(files, "-O0")
    for _ in range(8):
        for _ in range(20):
            journal.build(files, "-O3")
        box.flagman("db", "--trim", env={"FLAGMAN_RECORD_LIMIT": 1})
    found = history(box)
    assert [build for build in found if build] == [[("option", "-O0", "-O3")]]
    assert 10 < len(found) < 100 and not box.json("history")["cut"]
    assert "only repeated" in box.flagman("stats", f".@{len(found) - 1}").stderr


@pytest.mark.parametrize("seed", range(3))
def test_the_oldest_changes_go_first_and_what_stays_is_whole(box, seed):
    journal, chance = Journal(box), random.Random(seed)
    files = [f"f{number}" for number in range(40)]
    state, states = {}, {}
    for number in range(150):
        touched = chance.sample(files, chance.randint(1, 40)) if number else files
        option = f"-DN={number}_{chance.randbytes(chance.choice([1, 1500])).hex()}"
        journal.build(touched, option)
        state.update(dict.fromkeys(touched, option))
        states[149 - number] = dict(state)
        if number % 10 == 9:
            box.flagman("db", "--trim", env={"FLAGMAN_RECORD_LIMIT": 1})
            assert size_of(box) < 1 << 20
    report = box.json("history")
    assert report["cut"] and 5 < len(report["builds"]) < 150
    for build in report["builds"][::4] + report["builds"][-1:]:
        entries = box.json("db", f".@{build['ago']}")
        found = {entry["arguments"][2][:-2]: entry["arguments"][-1] for entry in entries}
        assert found == states[build["ago"]]
    assert "goes back to" in box.flagman("db", f".@{len(report['builds'])}", status=2).stderr


@pytest.mark.parametrize("fault", ["trimmed by an earlier release", "damaged"])
def test_a_lost_past_is_not_taken_for_a_smaller_build(box, fault):
    journal = Journal(box)
    journal.build("ab", "-O0")
    journal.build("b", "-O1")
    box.flagman("db", "--trim")
    [past] = (box.path / ".flagman/past").iterdir()
    if fault == "damaged":
        past.write_bytes(past.read_bytes()[:-9])
        assert "damaged" in box.flagman("history").stderr
    else:
        past.unlink()
    journal.clock = time.time() + 5
    journal.build("a", "-O2")
    for _ in range(2):
        assert history(box) == [[], [("option", "-O0", "-O2")]]
        assert len(box.json("db", ".@1")) == 2
        box.flagman("db", "--trim")


def test_the_page_leads_from_a_jump_to_its_file(box, browser):
    journal, hostile = Journal(box), "<img src=x onerror=alert(1)>&#"
    for number in range(30):
        journal.build(["a", hostile], f"-O{number // 20}")
        if number == 3:
            journal.build([hostile], "-O0", wall_seconds=2009, cpu_seconds=2000)
    box.flagman("history", "--format=html", "-o", "history.html")
    page = box.path / "history.html"
    browser.open(page)
    assert len(browser.texts(".build-bar")) == 31 and browser.texts("del") == ["-O0"]
    heights = [browser.one(f'.build-bar[href="#build={ago}"]').size["height"] for ago in (0, 26)]
    assert heights[1] > 20 * heights[0]
    assert not browser.is_in_view(".jump")
    browser.click("▲")
    assert browser.is_in_view(".jump.chosen")
    focused = browser.driver.switch_to.active_element.text
    assert focused.endswith(f"/{hostile}.c: 1.00 s -> 2009.00 s")
    for scheme in ("light", "dark"):
        assert browser.open(page, width=360, scheme=scheme).accessibility_faults() == []
        assert not browser.scrolls_sideways()
    assert "-O0 -> -O1" in browser.open(page, scripts=False).one("body").text
