"""What flagman writes fits its schemas, and what a release has stored still opens."""

import json
import os
import re
import shutil
import tomllib
from pathlib import Path

import jsonschema
import pytest
from harness import ROOT, need

FIXTURES = Path(__file__).parent / "fixtures"
HOSTILE = "</script><script>document.title='broken'</script><img src=x onerror=\"document.title='broken'\"><!--"


def validate(name, value):
    schema = json.loads((ROOT / f"share/flagman/schemas/{name}.schema.json").read_text())
    jsonschema.Draft202012Validator(schema).validate(value)


def as_json(path):
    return json.loads(json.dumps(tomllib.loads(path.read_text()), default=str))


@pytest.fixture
def build(box):
    """A recorded build with a rule, a chain, a link, a failure and a finding."""
    need("nvcc", "ccache")
    box.start_recording()
    box.rules(
        'chain = ["ccache"]\n[[rule]]\nid = "calm"\nwhy = "It is <b>fragile</b>."\nadd = ["-O1"]'
    )
    box.write("a.cpp", "int main() {}\n")
    box.write("bad ü.cu", "int n; __global__ void k(int* out) { *out = n; }\n")
    box.flagman(
        "g++", "-O3", f"-DPAGE={HOSTILE}", "-c", "a.cpp", env={"FLAGMAN_MACHINE": "polaris"}
    )
    box.flagman("g++", "a.o", "-o", "app", env={"FLAGMAN_MACHINE": "polaris"})
    box.flagman("nvcc", "-c", "bad ü.cu", status=None, env={"FLAGMAN_MACHINE": "polaris"})
    return box


def test_records_and_audits_fit_their_schemas(build):
    for record in build.records():
        validate("record", record)
    build.write("a.log", "nvcc -arch=native -c a.cu\na.cu(3): warning #20011-D: calling\n")
    report = build.json("audit", ".", "a.log", status=1)
    assert len(report["findings"]) >= 4
    validate("audit", report)


@pytest.mark.parametrize(
    "path", [*ROOT.glob("rules/*/*.toml"), *FIXTURES.glob("*/*.toml")], ids=lambda path: path.stem
)
def test_rule_files_fit_their_schema(path):
    validate("rules", as_json(path))


def test_the_schema_and_the_loader_know_the_same_conditions():
    source = (ROOT / "wrapper/policy/condition_keys.cpp").read_text()
    parts = json.loads((ROOT / "share/flagman/schemas/rules.schema.json").read_text())["$defs"]
    in_schema = [*parts["conditions"]["properties"], *parts["hazard_clause"]["properties"]]
    assert sorted(in_schema) == sorted(re.findall(r'\{"(\w+)", Kind::', source))
    with pytest.raises(jsonschema.ValidationError):
        validate("rules", {"rule": [{"id": "r", "why": "w", "when": {"loads": "x"}}]})


def test_sarif(build, request):
    text = build.flagman("audit", "--format=sarif", ".", status=1).stdout
    [run] = json.loads(text)["runs"]
    result = run["results"][0]
    assert (result["ruleId"], result["level"]) == ("undefined-in-device-code", "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "bad%20%C3%BC.cu"},
        "region": {"startLine": 1},
    }
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    schema = request.config.getoption("--sarif-schema")
    if not schema:
        pytest.skip("validating needs OASIS's schema, named with --sarif-schema=FILE")
    jsonschema.validate(json.loads(text), json.loads(Path(schema).read_text()))


def rendered(box, fragment=""):
    """The page after its script has run, without its data."""
    options = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    options += ["--disable-component-update", "--disable-sync", "--disable-quic"]
    options += ["--no-sandbox"] if os.geteuid() == 0 else []
    # Chromium keeps a socket in TMPDIR, and a socket's path has to be short.
    address = f"file://{box.path}/a.html{fragment}"
    page = box.run(need("chromium"), *options, "--dump-dom", address, env={"TMPDIR": None})
    return re.sub(r"<script.*?</script>", "", page.stdout, flags=re.DOTALL)


def test_the_page_shows_findings_times_and_edits_as_text(build):
    build.flagman("audit", "--format=html", "-o", "a.html", ".", status=1)
    assert not re.search(r"(src|href)=.?http", build.read("a.html"))
    page = rendered(build)
    assert "<title>flagman audit</title>" in page and "<img" not in page
    assert "&lt;/script&gt;&lt;script&gt;" in page and "&lt;b&gt;fragile" in page
    assert "error: undefined-in-device-code" in page and "3 of 3 commands" in page
    assert page.count('<div class="edited"') == 2 and page.count('<div class="failed"') == 1
    found = rendered(build, "#search=-dpage+calm")
    assert "1 of 3 commands" in found and ">- -O3\n" in found and ">+ -O1\n" in found


def test_the_page_for_another_machine_shows_only_what_would_be_new(build):
    rule = '[[rule]]\nid = "{}"\nwhy = "Because."\nadd = ["{}"]\n'
    build.rules(rule.format("calm", "-O1") + rule.format("symbols", "-g"))
    build.flagman("audit", "--machine=frontier", "--format=html", "-o", "a.html", ".", status=1)
    page = rendered(build, "#search=-dpage")
    assert '<b class="">calm</b> applied' in page and "calm</b> would apply" not in page
    assert "symbols</b> would apply" in page and ">calm, symbols<" in page


def test_a_record_of_format_1_opens_whole(box):
    journal = FIXTURES / "format-1/login1.jsonl"
    stored = [json.loads(line) for line in journal.read_text().splitlines()]
    for record in stored:
        validate("record", record)
        [command] = box.json("explain", "--build", journal, record["output"])["commands"]
        assert command["asked"] == record["asked"] and command["rules"] == record["rules"]
        assert (
            command["chain"] == record.get("chain", []) and command["machine"] == record["machine"]
        )
        assert [run["arguments"] for run in command["run"]] == [
            run["arguments"] for run in record["run"]
        ]
    assert box.json("stats", journal)["largest"][0]["peak_memory"] == 301989888
    assert "undefined-in-device-code" in box.audit(journal)


def test_a_rule_file_of_format_1_means_what_it_did(box):
    shutil.copy(FIXTURES / "format-1/flagman.toml", box.path)
    assert box.flagman("rules", "check").stderr == ""
    env = {"SCRATCH": "/scratch", "PE_ENV": "GNU"}
    words = "g++ -O3 -march=native -DOLD -c p3/a.cpp".split()
    assert box.explained(*words, env=env)[1] == "g++ -O1 -UOLD -c p3/a.cpp -DNEW=1".split()
    words = "g++ a.o -lblas -o app".split()
    assert box.explained(*words, env=env)[1] == "g++ a.o -lsci_gnu -o app -lxpmem".split()
    assert box.json("env", "true")["variables"][0]["name"] == "SITE_MODE"
    assert list(box.audit(box.write("run.log", "quota exceeded\n"))) == ["site-quota"]


def test_a_later_format_is_refused_by_name(box):
    box.write("flagman.toml", "format = 2\n")
    assert "later flagman" in box.flagman("rules", "check", status=2).stderr
    box.write("flagman.toml", 'format = "1"\n')
    assert "without quotes" in box.flagman("rules", "check", status=2).stderr
    box.rules("")
    box.write(".flagman/a.jsonl", '{"format":2,"asked":["g++"]}\n')
    assert "later flagman" in box.flagman("db", status=2).stderr
