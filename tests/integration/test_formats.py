"""What flagman writes fits its schemas, and what a release has stored still opens."""

import json
import shutil
import struct
import tomllib
from pathlib import Path

import jsonschema
import pytest
from harness import ROOT, need

FIXTURES = Path(__file__).parent / "fixtures"
RULE_FILES = [path for path in ROOT.glob("rules/*/*.toml") if path.parent.name != "ladders"]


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
    box.flagman("g++", "-O3", "-c", "a.cpp", env={"FLAGMAN_MACHINE": "polaris"})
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
    "path", [*RULE_FILES, *FIXTURES.glob("*/*.toml")], ids=lambda path: path.stem
)
def test_rule_files_fit_their_schema(path):
    validate("rules", as_json(path))


def test_the_schema_keeps_the_conditions_of_hazards_from_rules():
    with pytest.raises(jsonschema.ValidationError):
        validate("rules", {"rule": [{"id": "r", "why": "w", "when": {"loads": "x"}}]})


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


def test_a_past_of_format_1_opens_whole(box):
    box.write(".flagman/login1.jsonl", (FIXTURES / "format-1/present.jsonl").read_bytes())
    (box.path / ".flagman/past").mkdir()
    box.run(need("zstd"), FIXTURES / "format-1/past.jsonl", "-o", ".flagman/past/1.jsonl.zst")
    [group] = box.json("history")["builds"][0]["groups"]
    assert [(change["a"], change["b"]) for change in group["changes"]] == [("-O2", "-O3")]


def test_a_stamp_of_format_1_opens_whole(box):
    box.run(need("zstd", "objcopy"), FIXTURES / "format-1/stamp.jsonl", "-o", "stamp.zst")
    content = (box.path / "stamp.zst").read_bytes()
    box.write("note", struct.pack("<III8s", 8, len(content), 0x666C6167, b"flagman") + content)
    box.run("objcopy", "--add-section=.gnu.warning_flagman=note", shutil.which("true"), "app")
    assert [entry["file"] for entry in box.json("db", "app")] == ["/BUILD/main.c", "/BUILD/part.c"]
    [command] = box.json("explain", "--build", "app", "part.c")["commands"]
    assert command["rules"][0]["id"] == "calm" and "-O1" in command["run"][0]["arguments"]
    assert "old.o" in box.flagman("diff", "app", "app").stdout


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
