"""What flagman shows holds no control character, and what it makes for sharing holds no secret."""

import json
import os
import re
import shlex
import tarfile
import tomllib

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


def test_a_secret_is_masked_in_explain_and_in_the_records(box):
    box.rules(SECRET_RULE)
    box.env.update(API_TOKEN="made_up_1", NETCDF_ROOT="/opt/netcdf-4.9")
    box.start_recording()
    words = [need("g++"), "-MD", "-c", box.write("a.cpp", "int LICENCE;\n")]
    shown = box.flagman("explain", *words).stdout
    assert "LICENCE=***" in shown and "made_up" not in shown
    box.flagman(*words)
    assert "LICENCE=***" in stored_text(box) and "made_up" not in stored_text(box)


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


@pytest.mark.parametrize(
    "words",
    [["audit", f"--format={form}", ".", "make.log"] for form in ("text", "json", "sarif", "html")]
    + [["diff", f"--format={form}", ".", "make.log"] for form in ("text", "json", "html")]
    + [["why", f"--format={form}", "."] for form in ("text", "json")]
    + [["explain", f"--format={form}", "--build", ".", "a.cpp"] for form in ("text", "json")],
    ids=lambda words: " ".join(words[:2]),
)
def test_reports_hold_no_secret(box, words):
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
    report = box.flagman(*words, status=None).stdout
    assert "***" in report and re.findall(r".{0,40}made.up.\d", report) == []
    if "--format=json" in words:
        json.loads(report)


def test_a_line_is_masked_before_it_is_cut_short(box):
    url = "https://me:" + "made-up-1" * 200 + "@host.invalid/"
    box.write("make.log", f"a.c:1:2: error: cannot reach {url}\nmake: *** [a.o] Error 1\n")
    report = box.flagman("why", "--format=json", "make.log", status=1).stdout
    assert "https://me:***" in report and "made-up" not in report


def test_diff_tells_secrets_apart_and_says_when_it_cannot(box):
    for name in ("1", "2"):
        box.write(f"{name}.log", f"gcc -DURL=https://me:made-up-{name}@host.invalid -c a.c\n")
    assert "made-up" not in box.flagman("diff", "1.log", "2.log", status=1).stdout
    box.start_recording()
    box.flagman(need("gcc"), "-DURL=https://me:made-up-1@host.invalid", "-c", box.write("a.c"))
    assert "not compared: the values that are masked" in box.flagman("diff", ".", ".").stdout


def test_what_is_run_again_keeps_its_values(box):
    value = "redis://ci:made-up-1@cache.invalid"
    run = f'[[profile.run]]\nname = "V"\nwhy = "w"\nvalue = "{value}"\n'
    box.rules('[[profile]]\nname = "m"\nwhy = "w"\n' + run)
    assert value in box.flagman("env", "--machine=m").stdout
    box.start_recording()
    box.flagman(need("gcc"), "-DSORT_KEY=double", "-c", box.write("a.c"))
    assert "-DSORT_KEY=double" in box.json("db")[0]["arguments"]


def test_the_logs_of_a_search_hold_no_secret(box):
    box.rules(SECRET_RULE)
    box.env.update(API_TOKEN="made_up_1", NETCDF_ROOT="/opt/netcdf-4.9")
    box.write("a.c", "int LICENCE; int main(void) { return 0; }\n")
    box.write("Makefile", "app: a.o\n\tgcc a.o -o app\na.o: a.c\n\tgcc -c a.c\n")
    box.flagman("record", "--", need("make"))
    box.flagman("bisect", ".", "--test", "nm app; false", status=None)
    logs = "".join(path.read_text() for path in (box.path / ".flagman").rglob("*.log"))
    assert "B ***" in logs and "made_up" not in logs


def bundled(box):
    """The text of each file in a bundle of the build."""
    box.flagman("bundle", ".", "-o", box.tmp / "b.tar.gz")
    with tarfile.open(box.tmp / "b.tar.gz") as archive:
        return {
            member.name.removeprefix("flagman-bundle/"): archive.extractfile(member).read().decode()
            for member in archive
        }


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_bundle_holds_no_secret_of_a_rule_file(box, newline):
    rules = r"""
        format = 1 # the old password was made_up_0
        [[rule]]
        id = "r"
        why = "It once had made_up_1."
        when = { machine = "frontier", env = { SITE_TOKEN = ["made_up_2", "made_up_3"] } }
        env.API_TOKEN	=	'made_up_1'
        env . "DB_\u0050ASSWORD" = "made\u005fup_4"
        env.'SIGNING_KEY' = '''
        made_up_5
        made_up_6'''
        env.PLAIN = "kept"
        define = [
          "API_KEY=\"made_up_7 made_up_8\"", # made_up_9
        ]
        add = ["-D", "DB_PWD=made_up_10", "--token", "made_up_11", "-O1"]
        replace."-DSECRET=made_up_12" = ["-DSECRET=made_up_13"]
        [[profile]]
        name = "m"
        why = "w"
        run = [{ name = "LICENCE_TOKEN", why = "w", value = "made_up_14" }]
        """
    box.write("flagman.toml", rules.replace("\n", newline).encode())
    box.start_recording()
    box.flagman(need("gcc"), "-c", box.write("a.c"))
    files = bundled(box)
    assert re.findall(r".*up_\d.*", "".join(files.values())) == []
    [rule] = tomllib.loads(files["rules/1.toml"])["rule"]
    assert rule["env"]["PLAIN"] == "kept" and rule["add"][-1] == "-O1"


def test_a_bundle_holds_no_secret_of_a_command(box):
    box.start_recording()
    box.write("a.c", '#error "made_up_1 is refused, as is made_up_7"\n')
    options = [
        "-Wp,-DA,-DAPI_KEY=made_up_1",
        "-D",
        'DB_PASS="made_up_2 made_up_3"',
        '-DHEADER="Authorization: Bearer made_up_4"',
        '-DOTHER="X-Api-Key: made_up_5"',
        "-DURL=https://host.invalid/?a=1&access_token=made_up_6",
        "-DINNOCENT=made_up_7",
    ]
    box.env["CI_JOB_TOKEN"] = "made_up_7"
    box.flagman(need("gcc"), *options, "-c", "a.c", status=1)
    assert re.findall(r".{0,40}made_up", "".join(bundled(box).values())) == []


@pytest.mark.parametrize("name", ["mkowalska", "ann"])
def test_a_bundle_lacks_the_users_name_in_any_spelling(box, name):
    box.env["USER"] = name
    box.start_recording()
    source = box.write(f"{name.title()}Solver/a.c", "#error cannot\n")
    options = [f"-I/scratch/{name}2/old{name}/include", f"-DBUILT_BY_{name.upper()}"]
    box.flagman(need("gcc"), *options, "-c", source, status=1)
    text = "".join(bundled(box).values())
    assert "cannot" in text and name not in text.lower().replace("cannot", "")
    box.flagman("why", box.tmp / "b.tar.gz", status=1)


@pytest.mark.parametrize("given", ["b.tar.gz", "flagman-bundle", "make.log", "db.json"])
def test_reading_runs_nothing_that_the_input_names(box, given):
    box.rules(
        """
        [[rule]]
        id = "x"
        why = "w"
        when = { compiler = ["gcc", "nvcc"], version = ">=1" }
        add = ["-g"]
        """
    )
    box.start_recording()
    commands = []
    for name in ("mycc", "nvcc", "mpicxx", "hipcc"):
        program = box.script(f"bin/{name}", f"touch {box.path}/was-run; exit 1")
        commands.append([str(program), "-c", box.write("a.cu").name, "-o", f"{name}.o"])
        box.flagman(*commands[-1], status=None)
    box.flagman("bundle", ".", "-o", "b.tar.gz")
    box.run("tar", "-xzf", "b.tar.gz")
    box.write("make.log", "".join(shlex.join(command) + "\n" for command in commands))
    entries = [{"directory": str(box.path), "file": "a.cu", "arguments": c} for c in commands]
    box.write("db.json", json.dumps(entries))
    (box.path / "was-run").unlink()
    box.env["XDG_CACHE_HOME"] = box.tmp / "another-cache"
    for words in (
        ["explain", "--build", given, "a.cu"],
        ["explain", "--build", given, "--why-not=x", "mycc.o"],
        ["explain", "--build", given, "--why-not=x", "nvcc.o"],
        ["audit", given],
        ["audit", "--machine=perlmutter", "--format=html", given],
        ["why", given],
        ["diff", given, "."],
        ["stats", given],
        ["db", "--view=clangd", given],
    ):
        result = box.flagman(*words, status=None)
        assert not box.exists("was-run"), words
        assert result.returncode < 2 or given in ("make.log", "db.json"), result.stderr


def test_a_search_runs_nothing_from_another_users_records(box):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    box.start_recording()
    box.flagman(need("gcc"), "-c", box.write("a.c"))
    box.write("Makefile", "all:\n\ttouch was-run\n")
    os.chown(box.path / ".flagman/testhost.jsonl", 4711, 4711)
    assert "another user" in box.flagman("bisect", ".", "--test=false", status=2).stderr
    assert not box.exists("was-run")
