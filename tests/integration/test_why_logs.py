"""flagman why reads a log by its steps.

The logs in failures/ were written after public reports, and their expected.tsv are model-labelled.
"""

import csv
import json
import tomllib
from pathlib import Path

import pytest
from harness import ROOT, need
from test_why import MAIN, cause, found, shell

FAILURES = Path(__file__).parent / "failures"
BROKEN = "int f(void) { return absent; }\n"


def cases_in(folder):
    with (FAILURES / folder / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    return pytest.mark.parametrize("row", rows, ids=lambda row: row["case"])


def errors_in(box, subcommand, log):
    result = box.flagman(subcommand, "--format=json", "-", stdin=log.read_bytes(), status=None)
    findings = json.loads(result.stdout or "{}").get("findings", [])
    return [finding for finding in findings if finding["severity"] == "error"]


def holds(whole, part):
    return json.dumps(part)[1:-1].lower() in json.dumps(whole).lower()


@cases_in("causes")
def test_the_cause_is_named(box, row):
    errors = errors_in(box, "audit", FAILURES / "causes" / f"{row['case']}.log")
    if row["cause"] == "none":
        assert errors == []
        return
    assert 1 <= len(errors) <= 2
    assert row["cause"] == "other" or errors[0]["id"] in row["cause"].split("|")
    assert row["detail"] == "-" or holds(errors[0], row["detail"])


@cases_in("advice")
def test_the_line_and_the_advice_are_right(box, row):
    errors = errors_in(box, "why", FAILURES / "advice" / f"{row['case']}.log")
    if row["cause"] == "none":
        assert errors == []
        return
    first = errors[0]
    assert row["cause"] == "any" or first["id"] in row["cause"].split("|")
    places = {"detail": first, "evidence": first["locations"][0]["evidence"], "fix": first["fix"]}
    for key, place in places.items():
        assert row[key] == "-" or holds(place, row[key])
    assert row["forbid"] == "-" or not holds(first, row["forbid"])


def test_each_signature_has_an_example_and_a_near_miss(box):
    signatures = []
    for path in (ROOT / "rules/failures").glob("*.toml"):
        for failure in tomllib.loads(path.read_text())["failure"]:
            for owner in (failure, *failure.get("case", [])):
                assert "signatures" not in owner, failure["id"]
                signatures += owner.get("signature", [])
    assert [s["match"] for s in signatures if not (s.get("example") and s.get("near_miss"))] == []
    tests = box.json("rules", "test")["tests"]
    assert sum(test["name"].startswith("a signature") for test in tests) == len(signatures)


def test_a_sites_signature_is_held_against_its_example(box):
    box.rules(
        """
        [[failure]]
        id = "quota"
        why = "w"
        fix = "f"
        signature = [
          { match = "over quota", example = "under quota" },
          { match = "quota burnt", example = "quota burnt", near_miss = "no quota burnt" },
        ]
        """
    )
    printed = box.flagman("rules", "test", status=1).stdout
    assert "the example has no line" in printed and "the near miss is taken for quota" in printed


def test_the_step_and_the_place_lead_and_other_causes_follow(box):
    need("gcc", "make")
    files = {
        "a.c": BROKEN,
        "b.c": "#include <absent.h>\n",
        "c.c": MAIN,
        "Makefile": "app: a.o b.o c.o\n\t$(CC) $^ -o $@\n",
    }
    shell(box, "make -k", files, status=2)
    printed = box.flagman("why", "log", status=1).stdout
    assert printed.startswith("It failed while making a.o.\nerror: a.c:1: ")
    assert "1 further cause:\nerror: b.c:1: The compiler cannot find the header absent.h" in printed


def test_an_error_that_the_build_survived_is_no_cause(box):
    need("gcc", "make")
    files = {name: MAIN for name in ("a.c", "b.c", "c.c", "d.c")}
    files["Makefile"] = "all: probe a.o b.o c.o d.o\nprobe:\n\t@gcc a.c -labsent || true\n"
    shell(box, "make", files, status=0)
    printed = box.flagman("why", "log").stdout
    assert "cannot tell" in printed and "-o d.o" in printed and "-labsent" in printed
    shell(box, "make -B", {"d.c": BROKEN}, status=2)
    assert [f["id"] for f in box.json("why", "log", status=1)["findings"]] == ["source-error"]


def test_the_errors_of_one_compile_stay_together_among_other_jobs(box):
    log = (
        "gcc -c a.c\na.c:1:1: error: first\ngcc -c b.c\na.c:2:1: error: second\ngcc -c c.c\n"
        "make: *** [Makefile:1: a.o] Error 1\n"
    )
    [finding] = box.json("why", "-", stdin=log, status=1)["findings"]
    assert finding["failure"]["place"] == "a.c:1" and finding["failure"]["command"] == "gcc -c a.c"


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_three_endings(box, generator):
    project = "cmake_minimum_required(VERSION 3.19)\nproject(p C)\nadd_executable(app a.c)\n"
    shell(box, f"cmake -G '{generator}' -B b", {"CMakeLists.txt": project, "a.c": BROKEN}, status=0)
    assert box.json("why", "log")["ending"] == "ended-well"
    shell(box, "cmake --build b")
    report = box.json("why", "log", status=1)
    assert report["ending"] == "failed"
    assert report["findings"][0]["failure"]["doing"] == "making CMakeFiles/app.dir/a.c.o"
    report = box.json("why", "-", stdin=box.read("log").splitlines()[0])
    assert report["ending"] == "unknown" and "Building C object" in report["last_lines"][-1]


def test_a_build_that_was_mended_in_the_same_log(box):
    project = "cmake_minimum_required(VERSION 3.19)\nproject(p C)\nadd_executable(app a.c)\n"
    script = "cmake -G 'Unix Makefiles' -B b; make -C b; cp good.c a.c; make -C b"
    shell(box, script, {"CMakeLists.txt": project, "a.c": BROKEN, "good.c": MAIN}, status=0)
    assert box.json("why", "log")["ending"] == "ended-well"


def test_configures_output_leads_to_its_own_config_log_and_to_no_other(box):
    need("autoconf", "gcc")
    files = {"configure.ac": "AC_INIT([p], [1])\nAC_PROG_CC\n"}
    shell(box, "autoconf; ./configure LIBS=-labsent", files, status=77)
    finding = cause(box, "log")
    assert finding["id"] == "library-missing" and "config.log" in finding["locations"][0]["file"]
    box.write(
        "config.log", "ld: cannot find -lother\nconfigure:9: error: else\nconfigure: exit 1\n"
    )
    assert cause(box, "log")["id"] == "compiler-check-failed"


def test_configure_may_stop_for_another_reason_than_its_last_check(box):
    checks = "AC_PROG_CC\nAC_CHECK_LIB([spare], [f])\nAC_MSG_ERROR([give --with-grid])\n"
    shell(box, "autoconf; ./configure", {"configure.ac": "AC_INIT([p], [1])\n" + checks}, status=1)
    assert "--with-grid" in cause(box, "config.log")["message"]


@pytest.mark.parametrize(
    ("recipes", "said"),
    [
        ("-@python3 -c 'import spare'\n\tcc -c a.c\n\tcc a.o -labsent", "-labsent"),
        ("@python3 -c 'import spare' || true\n\tcc -c a.c\n\tcc -nostdlib -e 0 u.c", "defines u"),
        ("-cc a.c -lspare\n\t@echo the grid must be even; false", "must be even"),
        ("cc -qopenmp a.c -o a || cc -fopenmp a.c -o a", None),
    ],
)
def test_what_a_recipe_has_survived_is_not_blamed(box, recipes, said):
    files = {"a.c": MAIN, "u.c": "int u(void);\nint f(void) { return u(); }\n"}
    shell(box, "make", {**files, "Makefile": f"all:\n\t{recipes}\n"})
    findings = box.json("why", "log", status=1 if said else 0)["findings"]
    assert not said or (holds(findings[0], said) and "spare" not in findings[0]["message"])


def test_only_a_log_of_this_machine_leads_to_a_search(box):
    log = "gcc wave.o -o wave\nld: wave.o: undefined reference to `zlibVersion'\n"
    assert "Nothing was searched" in found(cause(box, "-", stdin=log))
    assert "-lz" in found(cause(box, "--here", "-", stdin=log))
    box.write("wave.o")
    assert "-lz" in found(cause(box, "-", stdin=log))


# Each row: the id, what the finding has to say, the script, and its files.
RUNS = [
    ("program-missing", "absent-cc", "make CC=absent-cc a.o", {}),
    ("program-missing", "chmod +x", "make", {"Makefile": "all:\n\t./a.c\n"}),
    ("program-missing", "./absent", "sh run", {"run": "./absent\n"}),
    ("input-missing", "grid.h", "make", {"Makefile": "all: grid.h\n"}),
    ("input-missing", "no makefile", "make", {}),
    ("setup-refused", "tab", "make", {"Makefile": "all:\n  true\n"}),
    ("script-error", "gen.py:2", "python3 gen.py", {"gen.py": "x = {}\nx[6]\n"}),
    ("script-error", "module absent", "python3 gen.py", {"gen.py": "import absent\n"}),
    ("program-missing", "./absent", "mpirun.openmpi --allow-run-as-root -n 1 ./absent", {}),
    ("launch-failed", "more ranks", "mpirun.openmpi --allow-run-as-root -n 999 true", {}),
    ("cuda-in-cpp", "nvcc", "make k.o", {"k.cpp": "__global__ void k() {}\n"}),
    ("source-error", "<cstdint>", "make k.o", {"k.cpp": "std::uint8_t n;\nnamespace std {}\n"}),
    (
        "source-error",
        "newer standard than -std=c++11",
        'make k.o CXXFLAGS="-std=c++11 -I$TMPDIR/sw/new/include"',
        {"k.cpp": "#include <new.h>\n"},
    ),
    (
        "standard-too-old",
        "asks for C++20",
        "make k.o CXXFLAGS=-std=c++20 CXX=clang++",
        {"k.cpp": "#include <new>\nstd::optional<int> n;\n"},
    ),
    (
        "symbol-undefined",
        "stand before the objects",
        "make m LDFLAGS=-lm",
        {"m.c": "double cos(double);\nint main(int n) { return cos(n); }\n"},
    ),
]


@pytest.mark.parametrize(("name", "detail", "script", "files"), RUNS, ids=[r[1] for r in RUNS])
def test_a_tool_around_the_compiler_fails(box, name, detail, script, files):
    need("make", "g++", "clang++", "mpirun.openmpi")
    box.write(
        box.tmp / "sw/new/include/new.h",
        "template <class... T> int f(T... t) { return g(t ... ...); }\n",
    )
    shell(box, script, {"a.c": MAIN, **files})
    finding = cause(box, "-", stdin=box.read("log"), cwd="/")
    assert finding["id"] == name and holds(finding, detail), box.read("log")


def test_a_host_compiler_that_is_too_new_for_nvcc(box):
    need("nvcc")
    shell(box, "nvcc -c a.cu -Xcompiler=-U__GNUC__,-D__GNUC__=99", {"a.cu": ""})
    assert cause(box, "log")["id"] == "host-too-new"


def test_a_late_failure_behind_thousands_of_harmless_ones(box):
    noise = "".join(
        f"gcc t{n}.o -o t{n}\nld: cannot find -lspare\nmake: [t{n}] Error 1 (ignored)\n"
        for n in range(2500)
    )
    log = noise + "gcc a.o -o app\nld: cannot find -lneeded\nmake: *** [app] Error 1\n"
    assert "-lneeded" in cause(box, "-", stdin=log)["message"]
