"""SARIF keeps to what GitHub documents for code scanning: its required fields and its limits."""

import gzip
import json
from collections import Counter
from pathlib import Path

import jsonschema
import pytest

HAZARD = (
    '[[hazard]]\nid = "{}"\nseverity = "{}"\nwhy = "{}"\nfix = "Mend it."\nsignatures = ["{}"]\n'
)


def sarif(box, *inputs):
    return box.flagman("audit", "--format=sarif", "--fail-on=never", *inputs).stdout


def run_of(text):
    """The one run, once it is known to hold all that GitHub requires."""
    [run] = json.loads(text)["runs"]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    for rule in rules.values():
        assert 0 < len(rule["shortDescription"]["text"]) <= 1024
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["help"]["text"]
    for result in run["results"]:
        assert result["ruleId"] in rules and result["message"]["text"]
        assert place(result)[0] and place(result)[1] >= 1
    hashes = {result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]}
    assert len(hashes) == len(run["results"]) <= 25_000
    json.dumps(run, ensure_ascii=False).encode()  # which fails on a lone surrogate
    assert len(gzip.compress(text.encode(), 1)) < 10_000_000
    return run


def place(result):
    [location] = result["locations"]
    where = location["physicalLocation"]
    return where["artifactLocation"]["uri"], where["region"]["startLine"]


def database(box, *sources):
    entries = [
        {"directory": str(box.path), "file": name, "arguments": ["nvcc", "-O2", "-O3", "-c", name]}
        for name in sources
    ]
    return box.write("compile_commands.json", json.dumps(entries))


def test_each_file_is_a_result_with_a_path_that_a_code_host_can_follow(box):
    box.write("real/c.cu")
    (box.path / "linked").symlink_to("real")
    run = run_of(sarif(box, database(box, "a.cu", "bad ü.cu", "linked/c.cu", "/else/where.cu")))
    assert {place(result) for result in run["results"]} == {
        ("a.cu", 1),
        ("bad%20%C3%BC.cu", 1),
        ("real/c.cu", 1),
        ("file:///else/where.cu", 1),
    }
    assert run["invocations"][0]["workingDirectory"]["uri"] == box.path.as_uri() + "/"


def test_a_finding_in_every_file_neither_passes_the_limit_nor_hides_another(box):
    lines = [f"nvcc -O2 -O3 -c s{i}.cu -o s{i}.o\n" for i in range(25_100)]
    box.write("build.log", "".join(lines) + "nvcc -arch=native -c last.cu\n")
    report = box.json("audit", "build.log", status=None)
    run = run_of(sarif(box, "build.log"))
    counts = Counter(result["ruleId"] for result in run["results"])
    assert set(counts) == {finding["id"] for finding in report["findings"]} and len(counts) > 1
    left_out = sum(len(finding["locations"]) for finding in report["findings"]) - counts.total()
    assert f"{left_out} more are left out" in json.dumps(run["invocations"])


def test_long_text_and_stray_bytes(box):
    box.rules(HAZARD.format("wordy", "note", "ü" * 2000, "trouble"))
    box.write("a.log", b"g++ -c a.cpp\ntrouble \xff\x07 " + "é".encode() * 500 + b"\n")
    [result] = run_of(sarif(box, "a.log"))["results"]
    assert result["locations"][0]["message"]["text"].startswith("trouble \ufffd\\x07 é")


def test_it_fits_the_standards_schema(box, request):
    schema = request.config.getoption("--sarif-schema")
    if not schema:
        pytest.skip("validating needs OASIS's schema, named with --sarif-schema=FILE")
    text = sarif(box, database(box, "a.cu", "bad ü.cu"))
    jsonschema.validate(json.loads(text), json.loads(Path(schema).read_text()))
