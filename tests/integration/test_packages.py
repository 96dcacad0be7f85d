"""Each way of shipping flagman gives one that works."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import need

BUILD_AND_AUDIT = """
    cp -r "$1/share/flagman/examples/hello" "$HOME/hello" && cd "$HOME/hello"
    cmake -C "$1/share/flagman/flagman.cmake" -B build -DHELLO_KOKKOS=OFF -DHELLO_CUDA=OFF
    cmake --build build && build/hello && "$1/bin/flagman" audit build
"""


@pytest.mark.parametrize("generator", ["TGZ", "DEB"])
def test_a_package_builds_and_audits_the_example_as_an_ordinary_user(box, request, generator):
    build = request.config.getoption("--build")
    if not build:
        pytest.skip("needs the build directory, named with --build=DIR")
    box.run(
        need("cpack"),
        "--config",
        Path(build).resolve() / "CPackConfig.cmake",
        "-G",
        generator,
        "-B",
        ".",
    )
    [package] = box.path.glob("flagman*")
    # Nobody else may enter the test's own directories.
    with tempfile.TemporaryDirectory(dir="/tmp") as place:
        unpack = (
            [need("dpkg"), "-x", package, place]
            if generator == "DEB"
            else ["tar", "xf", package, "-C", place]
        )
        box.run(*unpack)
        [prefix] = Path(place).iterdir()
        os.chmod(place, 0o777)
        as_user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (
            os.geteuid() == 0
        )
        env = {"HOME": place, "TMPDIR": place, "PATH": os.environ["PATH"]}
        shown = box.run(
            *as_user, "sh", "-ec", BUILD_AND_AUDIT, "sh", prefix, env=env, cwd=place
        ).stdout
    assert "Hello, from a flagman rule." in shown and "1 compile and 1 link" in shown


def test_the_executable_alone_has_its_rules(box):
    alone = shutil.copy(box.executable, box.home)
    box.write("a.log", "nvcc -c a.cu\n")
    assert "-arch=sm_80" in box.run(alone, "audit", "--machine=polaris", "a.log").stdout
    box.write("a.c", "int a;\n")
    box.run(alone, need("gcc"), "-c", "a.c")
    assert box.exists("a.o") and "flagman.cmake" not in box.run(alone, "doctor").stdout


def test_the_modulefile(box):
    need("/usr/share/lmod/lmod/libexec/lmod")
    script = """
        source /usr/share/lmod/lmod/init/bash
        module use "$0/share/modulefiles" && module load flagman
        echo "$(command -v flagman) $FLAGMAN_ROOT"
        module unload flagman && echo "${FLAGMAN_ROOT:-gone}"
    """
    shown = box.run("bash", "-c", script, box.prefix, env={"PATH": "/usr/bin:/bin"}).stdout
    assert shown == f"{box.executable} {box.prefix}\ngone\n"


COMPLETIONS = [
    ("flagman aud", "audit"),
    ("flagman audit --base", "--baseline"),
    ("flagman audit --format sa", "sarif"),
    ("flagman bisect build --wr", "--write"),
    ("flagman diff --format ht", "html"),
    ("flagman rete", "retest"),
    ("flagman rules ch", "check"),
]


@pytest.mark.parametrize(("line", "expected"), COMPLETIONS)
def test_bash_completion(box, line, expected):
    script = (
        'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _flagman; echo "${COMPREPLY[0]}"'
    )
    completion = box.prefix / "share/bash-completion/completions/flagman"
    assert box.run("bash", "-c", script, completion, *line.split()).stdout == f"{expected}\n"


@pytest.mark.parametrize(("line", "expected"), COMPLETIONS)
def test_zsh_completion(box, line, expected):
    """Types the line and a tab into a real zsh, and has it print what the line has become."""
    script = """
        zmodload zsh/zpty && zpty shell zsh -fi
        zpty -w shell "fpath=($0 \\$fpath); autoload compinit; compinit -u"
        zpty -w shell 'show() { print -r -- "<<$BUFFER>>" >line; exit }; zle -N show; bindkey "^G" show'
        zpty -wn shell "$1"$'\\t\\a'
        zpty -r shell >/dev/null
    """
    box.run(need("zsh"), "-fc", script, box.prefix / "share/zsh/site-functions", line, status=None)
    assert f" {expected}" in box.read("line")
