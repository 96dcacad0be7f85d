"""A directory and an environment in which a test acts as a user would."""

import json
import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest
from processes import LONGEST_WAIT, Background

ROOT = Path(__file__).resolve().parents[2]
# Anything else, such as a site's variables or the user's FLAGMAN_RULES, would change results.
INHERITED = ("PATH", "LD_LIBRARY_PATH", "CONDA_PREFIX", "ASAN_OPTIONS", "UBSAN_OPTIONS")


def lack(what):
    """Skips the test, except in CI, where everything has to be there."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def need(*programs):
    """Returns the path of the first program, once all are known to be on PATH."""
    for program in programs:
        if not shutil.which(program):
            lack(program)
    return shutil.which(programs[0])


def skip_under_oldest_cmake(lacks):
    if "version 3.19." in subprocess.check_output(["cmake", "--version"], text=True):
        pytest.skip(f"CMake 3.19 has no {lacks}")


class Sandbox:
    def __init__(self, prefix, root):
        self.prefix = prefix
        self.executable = prefix / "bin/flagman"
        self.nvcc_wrapper = prefix / "libexec/flagman/nvcc_wrapper"
        self.kokkos_launcher = prefix / "libexec/flagman/kokkos_launch_compiler"
        self.cmake_module = prefix / "share/flagman/flagman.cmake"
        self.path, self.home, self.tmp = root / "work", root / "home", root / "tmp"
        for directory in (self.path, self.home, self.tmp):
            directory.mkdir()
        self.started = []
        self.env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.env.update(
            PATH=f"{prefix}/bin:{os.environ['PATH']}",
            HOME=str(self.home),
            TMPDIR=str(self.tmp),
            LC_ALL="C",
            FLAGMAN_HOST="testhost",
            OMPI_ALLOW_RUN_AS_ROOT="1",
            OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
        )

    def write(self, name, content=""):
        """Text loses its common indentation; bytes are written as they are."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        path.write_bytes(os.fsencode(textwrap.dedent(content).lstrip("\n")) if is_text else content)
        return path

    def script(self, name, body):
        path = self.write(name, "#!/bin/sh\n" + textwrap.dedent(body).lstrip("\n") + "\n")
        path.chmod(0o755)
        return path

    def read(self, name):
        return os.fsdecode((self.path / name).read_bytes())

    def exists(self, name):
        return (self.path / name).exists()

    def rules(self, text, name="flagman.toml"):
        return self.write(name, "format = 1\n" + textwrap.dedent(text))

    def environment(self, changes=None):
        """A variable that `changes` sets to None is removed."""
        merged = {**self.env, **(changes or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def run(self, *words, status=0, env=None, cwd=".", stdin=""):
        """Fails the test unless the program ends with `status`. None accepts any."""
        result = subprocess.run(
            [str(word) for word in words],
            cwd=self.path / cwd,
            env=self.environment(env),
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=LONGEST_WAIT,
            check=False,
        )
        result.stdout, result.stderr = os.fsdecode(result.stdout), os.fsdecode(result.stderr)
        assert status in (
            None,
            result.returncode,
        ), f"{words} ended with {result.returncode}\n{result.stdout}\n{result.stderr}"
        return result

    def start(self, *words, env=None, cwd=".", **options):
        """Runs a program beside the test, which it does not outlive."""
        words = [str(word) for word in words]
        process = Background(words, cwd=self.path / cwd, env=self.environment(env), **options)
        self.started.append(process)
        return process

    def flagman(self, *words, **options):
        return self.run(self.executable, *words, **options)

    def json(self, subcommand, *words, **options):
        return json.loads(self.flagman(subcommand, "--format=json", *words, **options).stdout)

    def audit(self, *words, **options):
        """The findings by their ids. Of several with one id, the worst."""
        report = self.json("audit", *words, status=None, **options)
        return {finding["id"]: finding for finding in reversed(report["findings"])}

    def explained(self, *words, **options):
        """What `explain` says of a command: the ids of the rules that edit it, and its words."""
        [command] = self.json("explain", *words, **options)["commands"]
        ids = [rule["id"] for rule in command["rules"] if rule["edits"]]
        return ids, command["run"][0]["arguments"]

    def stand_in(self, name, banner):
        """A compiler that cannot be installed. It has a version, and logs its words to `ran`."""
        return self.script(
            name,
            f"""
            [ "$1" = --version ] && echo '{banner}' && exit
            printf '%s\\n' "$@" > ran
            """,
        )

    def cuda_toolkit(self):
        """The directories of the real nvcc and of its headers, whatever stands on PATH for it."""
        profile = self.run(need("nvcc"), "--dryrun", "a.o").stderr
        return [
            Path(re.findall(pattern, profile)[-1]).resolve()
            for pattern in (r"#\$ _HERE_=(.*)", r'#\$ INCLUDES="-I(.*?)"')
        ]

    def real_nvcc(self):
        """CMake 3.19 looks for the toolkit beside nvcc, so a script on PATH will not do."""
        return self.cuda_toolkit()[0] / "nvcc"

    def kokkos(self, version="4.0.01", macros="ENABLE_CUDA ARCH_HOPPER90", library="so", name="k"):
        """The two files by which flagman knows an install of Kokkos."""
        major, minor, patch = map(int, version.split("."))
        lines = [f"#define KOKKOS_VERSION {major * 10000 + minor * 100 + patch}"]
        lines += [f"#define KOKKOS_{macro}" for macro in macros.split()]
        self.write(f"{name}/include/KokkosCore_config.h", "\n".join(lines) + "\n")
        self.write(f"{name}/lib/libkokkoscore.{library}")
        return self.path / name

    def program(self, name, *libraries, source="int main(void) { return 0; }", options=()):
        """Builds a program that loads empty libraries of these names, kept in lib/."""
        empty = self.write("lib/empty.c")
        for library in libraries:
            output = self.path / "lib" / library
            output.parent.mkdir(parents=True, exist_ok=True)
            self.run(need("gcc"), "-shared", empty, f"-Wl,-soname,{output.name}", "-o", output)
        paths = [self.path / "lib" / library for library in libraries]
        rpaths = [f"-Wl,-rpath,{path.parent}" for path in paths]
        main = self.write(f"{name}.c", source)
        self.run(need("gcc"), main, "-Wl,--no-as-needed", *paths, *rpaths, *options, "-o", name)
        return self.path / name

    def cmake(self, *options, source=".", build="build", generator="Ninja", module=True, **more):
        """Configures, through flagman.cmake unless `module` is false."""
        need("cmake", "ninja", "make")
        preload = ["-C", self.cmake_module] if module else []
        return self.run(
            "cmake", *preload, "-G", generator, "-S", source, "-B", build, *options, **more
        )

    def build(self, build="build", **options):
        return self.run("cmake", "--build", build, **options)

    def start_recording(self):
        (self.path / ".flagman").mkdir()

    def records(self, build="."):
        """Every stored record, superseded ones included."""
        files = sorted((self.path / build / ".flagman").glob("*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
