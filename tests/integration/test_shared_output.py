"""What flagman shows holds no control character, and what it makes for sharing holds no secret."""

import json
import os
import re
import shlex
import time

import pytest
from harness import need

# A colour, a new window title, a bell, a backspace, a return, and the one-character form of ESC [.
CONTROLS = "\033[35m\033]0;title\a\b\r\u009b2J"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\udc80-\udc9f]")
OWN_STYLE = re.compile("\033\\[(0|1|2|31|32|33|36)m")


@pytest.fixture
def tainted(box):
    """A build, a log, a database and a rule file with control characters wherever they can be."""
    quoted = json.dumps(f"x{CONTROLS}")
    rule = f'[[rule]]\nid = "r"\nwhy = {quoted}\nadd = ["-g"]\nwarn = {quoted}\n'
    profile = f'[[profile]]\nname = "m"\nwhy = {quoted}\n'
    run = f'[[profile.run]]\nname = "V"\nwhy = {quoted}\nvalue = {quoted}\n'
    box.rules(rule + profile + run)
    box.env["FLAGMAN_MACHINE"] = "m"
    box.start_recording()
    source = box.write(f"a{CONTROLS}.cpp").name
    words = [need("g++"), f"-DX={CONTROLS}", "-c", source, "-o", "a.o"]
    assert not CONTROL.search(box.flagman(*words).stderr)
    box.write(
        "other.json",
        json.dumps([{"directory": "/b", "file": source, "arguments": words[:1] + words[2:]}]),
    )
    box.write(
        "make.log", f"g++ -c a.cpp\nnvcc fatal   : Unsupported gpu architecture 'x'\b\a\u009b\n"
    )
    return box


@pytest.mark.parametrize(
    "words",
    [
        ["explain", "--build", ".", "a.o"],
        ["explain", "g++", f"-DX={CONTROLS}", "-c", "a.cpp"],
        ["audit", "make.log", "."],
        ["audit", "--format=json", "make.log"],
        ["audit", "--format=sarif", "make.log"],
        ["audit", "--format=html", "make.log", "."],
        ["audit", f"missing{CONTROLS}"],
        ["diff", ".", "other.json"],
        ["why", "make.log"],
        ["stats"],
        ["db"],
        ["rules", "list"],
        ["rules", "show", "r"],
        ["env"],
        [f"no-compiler{CONTROLS}"],
    ],
    ids=lambda words: " ".join(re.findall(r"[\w-]+", " ".join(words))[:3]),
)
def test_control_characters_are_spelled_out(tainted, words):
    piped = tainted.flagman(*words, status=None)
    assert not CONTROL.search(piped.stdout + piped.stderr)
    assert re.search(r"\\(x07|u0007)", piped.stdout + piped.stderr)
    command = shlex.join(["flagman", *words])
    on_terminal = tainted.run(need("script"), "-qc", command, os.devnull, status=None).stdout
    assert not CONTROL.search(OWN_STYLE.sub("", on_terminal).replace("\r\n", "\n"))


def test_a_shell_gets_the_very_value_from_env(tainted):
    shown = tainted.run("bash", "-c", 'eval "$(flagman env)"; printf %s "$V"').stdout
    assert shown == f"x{CONTROLS}"


def test_a_compilers_own_output_is_left_alone(box):
    box.start_recording()
    box.script("cc", r"printf '\033[1mout\n'; printf '\033[1merror\n' >&2; exit 1")
    result = box.flagman("./cc", "-c", box.write("a.c"), status=1)
    assert result.stdout == "\033[1mout\n" and result.stderr.startswith("\033[1merror\n")


SECRET_RULE = """
[[rule]]
id = "licence"
why = "The solver checks its licence."
define = ["LICENCE=${API_TOKEN}"]
add = ["-I${NETCDF_ROOT}/include"]
"""


def stored_text(box):
    files = [path for path in (box.path / ".flagman").rglob("*") if path.is_file()]
    return "".join(path.read_text(errors="replace") for path in files)


@pytest.mark.parametrize("compiler", ["g++", "nvcc", "mpicxx"])
def test_a_secret_that_a_rule_puts_in_an_option_is_not_stored(box, compiler):
    box.rules(SECRET_RULE)
    box.env.update(API_TOKEN="made_up_1,made_up_2", NETCDF_ROOT="/opt/netcdf-4.9")
    box.start_recording()
    source = box.write("a.cpp", "int x = (LICENCE);\n")
    result = box.flagman(need(compiler), "-c", source, status=None)
    assert result.returncode != 0 and "made_up_1" in result.stdout + result.stderr
    stored = stored_text(box)
    assert "LICENCE=***" in stored and "-I/opt/netcdf-4.9/include" in stored
    assert "made_up" not in stored


def test_a_secret_is_masked_in_explain_and_for_a_kept_object(box):
    box.rules(SECRET_RULE)
    box.env.update(API_TOKEN="made_up_1", NETCDF_ROOT="/opt/netcdf-4.9")
    box.start_recording()
    words = [need("g++"), "-MD", "-c", box.write("a.cpp", "int LICENCE;\n")]
    shown = box.flagman("explain", *words).stdout
    assert "LICENCE=***" in shown and "made_up" not in shown
    time.sleep(0.1)  # a source as new as the compile would count as changed
    box.flagman(*words)
    box.rules(SECRET_RULE + "# a comment\n")
    box.flagman(*words)
    assert "kept:" in stored_text(box) and "made_up" not in stored_text(box)


def test_a_password_in_the_output_of_a_failed_command_is_not_stored(box):
    box.start_recording()
    box.write("a.c", '#error "cannot reach https://me:made-up-1@host.invalid/"\n')
    box.flagman(need("gcc"), "-c", "a.c", status=1)
    stored = box.read(".flagman/testhost.jsonl")
    assert "cannot reach https://me:***@host.invalid/" in stored and "made-up-1" not in stored


def test_a_masked_secret_makes_no_object_stale(box):
    box.rules(SECRET_RULE)
    box.env.update(API_TOKEN="made_up_1", NETCDF_ROOT="/opt/netcdf-4.9")
    box.start_recording()
    box.flagman(need("g++"), "-c", box.write("a.cpp", "int LICENCE;\n"))
    assert "made_up_1" in box.run(need("nm"), "a.o").stdout
    assert "made_up" not in stored_text(box)
    assert "stale-object" not in box.flagman("audit", ".").stdout
    box.env["NETCDF_ROOT"] = "/opt/netcdf-5.0"
    report = box.flagman("audit", ".", status=None).stdout
    assert "stale-object" in report and "made_up" not in report


@pytest.mark.parametrize("kind", ["html", "sarif", "json", "diff"])
def test_reports_hold_no_secret(box, kind):
    box.rules(
        """
        [[rule]]
        id = "shared-cache"
        why = "CI shares one cache."
        env = { CCACHE_REMOTE_STORAGE = "redis://ci:${CACHE_PASSWORD}@cache.invalid" }
        define = ["SERVICE_TOKEN=made-up-1"]
        """
    )
    box.env["CACHE_PASSWORD"] = "made-up-2"
    box.start_recording()
    box.write("a.cpp", "int x = API_KEY;\n")
    secrets = ["-DAPI_KEY=made_up_3", "-DURL=https://me:made-up-4@host.invalid/"]
    box.flagman(need("g++"), *secrets, "-c", "a.cpp", status=1)
    box.write("make.log", "g++ -D DB_PASSWORD='made-up-5 *' -c a.cpp\n")
    words = ["diff", "--format=html"] if kind == "diff" else ["audit", f"--format={kind}"]
    report = box.flagman(*words, ".", "make.log", status=None).stdout
    assert "***" in report and re.findall(r".{40}made.up.\d", report) == []
