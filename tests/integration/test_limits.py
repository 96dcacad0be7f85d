"""Input past a limit is refused by the limit's name, without first filling the memory."""

import gzip
import lzma
import os

import pytest
from harness import need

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


def test_a_packed_database_that_outgrows_the_memory(box):
    box.write("a.json.gz", gzip.compress(b'[{"directory":') + gzip.compress(b" " * MEBIBYTE) * 600)
    assert "out of memory" in refusal(box, "flagman why a.json.gz")


def test_a_decoder_that_outgrows_the_memory(box):
    filters = [{"id": lzma.FILTER_LZMA2, "dict_size": 256 * MEBIBYTE, "mf": lzma.MF_HC3}]
    box.write("a.log.xz", lzma.compress(b"gcc -c a.c\n", filters=filters))
    assert "memory" in refusal(box, "flagman audit a.log.xz")


def test_a_file_that_cannot_be_mapped(box):
    sparse(box, ".flagman/testhost.jsonl", 4096 * MEBIBYTE)
    assert "out of memory" in refusal(box, "flagman stats")


@pytest.mark.parametrize(
    "words",
    [
        "audit --format=html . b.tar.gz",
        "bundle . -o c.tar.gz",
        "diff . b.tar.gz",
        "explain --build b.tar.gz a.c",
        "why .",
    ],
)
def test_memory_may_run_out_at_any_point(box, words):
    box.start_recording()
    box.flagman(need("gcc"), "-c", box.write("a.c", "int a = b;\n"), status=1)
    box.flagman("bundle", ".", "-o", "b.tar.gz")

    def under(kibibytes, arguments):
        return box.run("sh", "-c", f"ulimit -v {kibibytes}; exec flagman {arguments}", status=None)

    # Below this limit the kernel or the loader cannot start the program.
    limit = next(size for size in range(2048, 1 << 20, 256) if under(size, "--version").stdout)
    expected = box.flagman(*words.split(), status=None)
    while (result := under(limit, words)).returncode == 2:
        assert "out of memory" in result.stderr
        limit += 32
    assert (result.returncode, result.stdout) == (expected.returncode, expected.stdout)
