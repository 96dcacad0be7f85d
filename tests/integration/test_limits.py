"""Input past a limit is refused by the limit's name, without first filling the memory."""

import gzip
import os

import pytest

MEBIBYTE = 1 << 20


def sparse(box, name, size):
    os.truncate(box.write(name), size)


def refusal(box, command):
    script = f"ulimit -v {256 * 1024}; {command}"
    return box.run("sh", "-c", script, status=2).stderr


def test_the_size_of_response_files(box):
    sparse(box, "a.rsp", 4096 * MEBIBYTE)
    assert "limit of 64 MiB" in refusal(box, "flagman g++ @a.rsp")


def test_the_words_in_response_files(box):
    box.write("a.rsp", "x " * 3_000_000)
    assert "limit of 1000000 words" in refusal(box, "flagman g++ @a.rsp")


def test_the_nesting_of_response_files(box):
    for i in range(70):
        box.write(f"{i}.rsp", f"@{i + 1}.rsp")
    assert "limit of 64 levels" in refusal(box, "flagman g++ @0.rsp")


def test_response_files_that_multiply(box):
    for i in range(40):
        box.write(f"{i}.rsp", f"@{i + 1}.rsp @{i + 1}.rsp")
    assert "limit of 2000 response files" in refusal(box, "flagman g++ @0.rsp")


def test_the_size_of_a_rule_file(box):
    sparse(box, "flagman.toml", 4096 * MEBIBYTE)
    assert "limit of 1 MiB" in refusal(box, "flagman g++ -c a.cpp")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("a = " + "[" * 100000, "nested value depth of 16"),
        ("a." * 100000 + "a = 1", "limit of 500"),
    ],
    ids=["brackets", "dots"],
)
def test_the_nesting_of_a_rule_file(box, text, limit):
    box.rules(text)
    assert limit in refusal(box, "flagman g++ -c a.cpp")


@pytest.mark.parametrize(
    "command",
    [
        "yes | tr -d '\\n' | flagman audit -",
        "yes ' -DA=" + "0" * 200 + " \\' | flagman audit -",
        "flagman audit a.log.gz",
    ],
)
def test_the_length_of_a_log_line(box, command):
    box.write("a.log.gz", gzip.compress(b"x" * MEBIBYTE) * 1024)
    assert "limit of 16 MiB" in refusal(box, command)


@pytest.mark.parametrize("separator", ["\\n", "\\r"])
def test_the_continuations_of_a_log_line(box, separator):
    command = f"yes 'a \\' | head -n 200000 | tr '\\n' '{separator}' | flagman audit -"
    assert "limit of 100000 times" in refusal(box, command)


def test_the_nesting_of_json(box):
    box.write("a.json", '[{"a":' + "[" * 100000)
    assert "limit of 64" in refusal(box, "flagman audit a.json")
