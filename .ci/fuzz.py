"""Runs each fuzz target of a build for some seconds, from a corpus of the project's own files.

usage: fuzz.py BUILD [SECONDS]
"""

import ast
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def contents(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def texts_of_tests() -> list[bytes]:
    """The logs, commands and rules that the tests and the manual spell out."""
    texts = []
    for source in contents("tests/integration/test_*.py"):
        constants = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
        texts += [node.value for node in constants if isinstance(node.value, str)]
    for source in contents("tests/unit/*.cpp", "tests/integration/hazards.toml", "rules/*/*.toml"):
        for raw, plain in re.findall(r'(?s)R"\((.*?)\)"|"((?:[^"\\\n]|\\.)*)"', source.decode()):
            texts.append(raw or plain.replace("\\n", "\n").replace('\\"', '"'))
    for page in contents("docs/*.md"):
        texts += re.findall(r"(?s)```\w+\n(.*?)```", page.decode())
    return [text.encode(errors="replace") for text in texts]


def binaries(directory: Path) -> list[bytes]:
    """An example as an object, an archive, a library, and libraries with debug information."""
    source = ROOT / "share/flagman/examples/rainfall/total.cpp"
    script = 'c++ -fPIC -c "$0" -o a.o && ar rc a.a a.o && c++ -shared -Wl,-rpath,/lib a.o -o a.so'
    script += ' && c++ -fPIC -shared -g1 "$0" -o g.so && c++ -fPIC -shared -g1 -gz "$0" -o z.so'
    subprocess.run(["sh", "-c", script, source], cwd=directory, check=True)
    return [(directory / name).read_bytes() for name in ("a.o", "a.a", "a.so", "g.so", "z.so")]


def stamps() -> list[bytes]:
    """The text of a stamp, for each file of records."""
    header = b'{"stamp":1,"id":"1","libraries":{"l":"2"},"archives":{"a":["b"]},"unrecorded":["c"]}'
    return [header + b"\n" + lines for lines in contents("tests/integration/fixtures/*/*.jsonl")]


def seeds_by_target(directory: Path) -> dict[str, list[bytes]]:
    texts = texts_of_tests()

    def matching(pattern: bytes) -> list[bytes]:
        return [text for text in texts if re.search(pattern, text)]

    rules = contents("rules/*/*.toml", "share/**/flagman.toml") + matching(rb"\[\[\w+\]\]")
    linked = binaries(directory)
    failures = matching(rb"(?i)error|fatal|undefined|cannot")
    return {
        "command": matching(rb"^-\S+ -"),
        "rules": rules,
        "log": matching(rb' -c |"directory"') + failures,
        "record": contents("tests/integration/fixtures/*/*.jsonl"),
        "diagnosis": failures,
        "elf": linked,
        "stamp": stamps() + linked,
        "masking": contents("rules/general/*.toml") + matching(rb"(?i)key|token|passw|auth|://"),
    }


def main(build: Path, seconds: str = "3") -> int:
    home = build / "corpus"
    home.mkdir(exist_ok=True)
    for name, seeds in seeds_by_target(home).items():
        if not seeds:
            sys.exit(f"no file of the project gives a seed for {name}")
        corpus = home / name
        corpus.mkdir(exist_ok=True)
        for number, seed in enumerate(sorted(set(seeds))):
            (corpus / f"seed-{number}").write_bytes(seed)
        target = build / f"tests/fuzz/fuzz_{name}"
        options = ["-seed=1", f"-max_total_time={seconds}", f"-artifact_prefix={home}/"]
        result = subprocess.run(
            [str(target), *options, "-print_funcs=0", str(corpus)], capture_output=True, check=False
        )
        lines = result.stderr.decode(errors="replace").splitlines()
        if result.returncode != 0:
            print(f"{target} failed:", *lines[-60:], sep="\n")
            return 1
        print(f"{name}, from {len(set(seeds))} seeds: {lines[-1]}")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), *sys.argv[2:]))
