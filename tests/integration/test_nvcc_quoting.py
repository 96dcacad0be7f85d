"""Random text through the real nvcc, whose steps are lines of shell.

The host compiler is a spy in front of g++, so the tests see each word as it finally arrives.
"""

import os
import random

import pytest
from harness import need

PIECES = [
    *(" ", "  ", ",", "'", '"', "\\", "\\\\", "\\,", "$", "`", ";", "&", "|", "#", "*", "(", ")"),
    *(
        "=",
        "%",
        "~",
        "!",
        "<",
        "\t",
        "a",
        "b7",
        "é",
        os.fsdecode(b"\xe9"),
        os.fsdecode(b"\xff\xfe"),
    ),
    *("$HOME", "${PWD}", "$(touch executed)", "`touch executed`", "; touch executed ;"),
    *('"; touch executed; "', "'; touch executed; '"),
]


def text(generator):
    return "x" + "".join(generator.choices(PIECES, k=generator.randint(1, 5)))


def literal(value):
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


@pytest.fixture
def spied(box):
    """Runs the wrapper, and returns its result and the host compiler's commands."""
    need("nvcc", "g++")
    log = box.home / "words"
    spy = box.script("g++", f"printf '%s\\0' \"$@\" '\n' >> {log}; exec g++ \"$@\"")

    def run(*words, status=0):
        log.write_bytes(b"")
        result = box.run(
            box.nvcc_wrapper, *words, status=status, env={"NVCC_WRAPPER_DEFAULT_COMPILER": spy}
        )
        assert not list(box.path.parent.rglob("executed"))
        return result, [line.split("\0") for line in os.fsdecode(log.read_bytes()).split("\n\0")]

    return run


@pytest.mark.parametrize("seed", range(12))
def test_macros_paths_and_host_options_arrive_as_for_gxx(box, spied, seed):
    generator = random.Random(seed)
    # nvcc's front end reads only UTF-8, so the macros that the source uses hold nothing else.
    values = [text(generator).encode(errors="ignore").decode() for _ in range(6)]
    macros = [f"-DSHOWN_{i}={literal(value)}" for i, value in enumerate(values)]
    macros += [f"-DRAW_{i}={text(generator)}x" for i in range(6)]
    host_options = [f"-fdebug-prefix-map=/{text(generator)}=/{i}" for i in range(4)]
    directories = [f"{i}{text(generator)}" for i in range(3)]
    for i, directory in enumerate(directories):
        box.write(f"{directory}/h{i}.h", f"#define FOUND_{i} {i + 1}\n")
    source, output, program = (f"{text(generator)}{suffix}" for suffix in (".cpp", ".o", ".exe"))
    box.write(
        source,
        """
        #include <h0.h>
        #include <h1.h>
        extern "C" int printf(const char*, ...);
        __global__ void only_nvcc_accepts_this() {}
        int main() {
          printf("%d\\n%s\\n%s\\n%s\\n%s\\n%s\\n%s", FOUND_0 * 100 + FOUND_1 * 10 + FOUND_2,
                 SHOWN_0, SHOWN_1, SHOWN_2, SHOWN_3, SHOWN_4, SHOWN_5);
        }
        """,
    )
    search = [
        f"-I{directories[0]}",
        "-isystem",
        directories[1],
        "-include",
        f"{directories[2]}/h2.h",
    ]

    _, commands = spied(*macros, *host_options, *search, "-w", "-c", source, "-o", output)
    passes = [words for words in commands if "-E" in words and "cuda_runtime.h" in words]
    assert len(passes) == 2
    for words in passes:
        defined = {f"-D{value}" for option, value in zip(words, words[1:]) if option == "-D"}
        assert set(macros + host_options) <= defined | set(words)

    run_path = text(generator)
    _, commands = spied(output, "-Xlinker", f"-rpath={run_path}", "-o", program)
    assert f"-rpath={run_path}" in commands[0] or (
        "," not in run_path and f"-Wl,-rpath={run_path}" in commands[0]
    )
    assert box.run(box.path / program).stdout == "\n".join(["123", *values])


@pytest.mark.parametrize("seed", range(12))
def test_values_of_nvccs_own_options_are_never_executed(box, spied, seed):
    generator = random.Random(seed)
    option = generator.choice(["--keep-dir", "-Xptxas", "-Xcudafe", "-Xfatbin", "-odir", "-ldir"])
    value = text(generator) + generator.choice([piece for piece in PIECES if "touch" in piece])
    box.write("a.cpp")
    result, _ = spied(option, value, "-c", "a.cpp", status=2)
    assert option.lstrip("-") in result.stderr and "touch executed" in result.stderr
    assert not box.exists("a.o")


def test_a_dependency_file_names_odd_paths_as_make_reads_them(box, spied):
    header = box.write("in c$d#e/a b.h", "#define A 1\n")
    box.write("s$r c.cpp", '#include "a b.h"\n')
    spied("-Iin c$d#e", "-MMD", "-MF", "a.d", "-c", "s$r c.cpp", "-o", "o$ut.o")
    box.write("Makefile", "o$$ut.o:\n\tfalse\ninclude a.d\n")
    box.run(need("make"), "-q")
    later = (box.path / "o$ut.o").stat().st_mtime + 60
    os.utime(header, (later, later))
    box.run("make", "-q", status=1)


def test_a_macro_that_nvccs_front_end_cannot_read_is_named(box, spied):
    box.write("a.cpp", "const char* name = NAME;\n")
    result, _ = spied(os.fsdecode(b'-DNAME="Ren\xe9"'), "-c", "a.cpp", status=None)
    assert result.returncode != 0 and "the macro NAME" in result.stderr
