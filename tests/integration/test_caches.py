"""Behind or in front of a cache, the built program is never stale."""

import contextlib
import json
import os
import socket
import subprocess
import time

import pytest
from harness import need
from processes import wait_until
from projects import rule, wait_for_a_later_time_stamp

# Device code cannot run here, so its constants are read out of the program's uncompressed PTX.
SOURCE = """
    #ifndef __CUDA_ARCH__
    #include "host_only.h"
    #endif
    __global__ void kernel(int* out) {
    #ifdef __CUDA_ARCH__
      out[0] = 7700%(device)d;
    #if __CUDA_ARCH__ == 900
      out[1] = 8800%(architecture)d;
    #endif
    #endif
    }
    #ifndef __CUDA_ARCH__
    extern "C" int printf(const char*, ...);
    int main() {
      printf("%%d %%d %%d %%d %%d", %(host)d, HEADER, RULE, VARIABLE, COMPILER);
    }
    #endif
"""
EDITS = ["host", "header", "rule", "variable", "compiler", "device", "architecture"]
OPTIONS = ["-gencode=arch=compute_80,code=compute_80", "-gencode=arch=compute_90,code=compute_90"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def server(box, port, *words, env=None):
    """Runs a server on loopback for as long as the block does."""
    with box.start(*words, env=env, cwd=box.tmp, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_listening(port))
            assert process.poll() is None
            yield
        finally:
            process.terminate()


@pytest.fixture
def sccache(box):
    port = free_port()
    box.env.update(SCCACHE_SERVER_PORT=str(port), SCCACHE_DIR=str(box.home / "sccache"))
    foreground = {"SCCACHE_START_SERVER": 1, "SCCACHE_NO_DAEMON": 1}
    with server(box, port, need("sccache"), env=foreground):
        yield


def ccache_count(box, counter):
    counters = dict(line.split() for line in box.run("ccache", "--print-stats").stdout.splitlines())
    return int(counters.get(counter, 0))


def hits(box, cache):
    if cache == "sccache":
        stats = json.loads(box.run(cache, "--show-stats", "--stats-format=json").stdout)["stats"]
        return sum(stats["cache_hits"]["counts"].values())
    return ccache_count(box, "direct_cache_hit") + ccache_count(box, "preprocessed_cache_hit")


def configure_ccache(box, settings):
    need("ccache")
    box.env["CCACHE_CONFIGPATH"] = str(box.write(box.home / "ccache.conf", settings + "\n"))


def write_old(box, name, text):
    """ccache does not trust a file that has only just been written."""
    path = box.write(name, text)
    os.utime(path, (time.time() - 60,) * 2)
    return path


def write_if_changed(box, name, text):
    if not box.exists(name) or box.read(name).split() != text.split():
        write_old(box, name, text)


def build(box, values, in_front, options, write=write_old):
    write(box, "a.cpp", SOURCE % values)
    write(box, "host_only.h", f"#define HEADER {values['header']}\n")
    box.rules(f'[[rule]]\nid = "r"\nwhy = "w"\ndefine = ["RULE={values["rule"]}"]')
    host = box.path / f"host{values['compiler']}/g++"
    if not host.exists():
        box.script(host, f'exec g++ -DCOMPILER={values["compiler"]} "$@"')
    env = {
        "NVCC_APPEND_FLAGS": f"-DVARIABLE={values['variable']}",
        "NVCC_WRAPPER_DEFAULT_COMPILER": host,
    }
    words = [*OPTIONS, "--no-compress", *options, "-c", "a.cpp", "-o", "a.o"]
    box.run(*in_front, box.nvcc_wrapper, *words, env=env)
    box.run(box.nvcc_wrapper, "a.o", "-o", "app")
    code = box.read("a.o")
    on_device = [next(n for n in (1, 2) if f"{mark}{n};" in code) for mark in (7700, 8800)]
    return dict(zip(EDITS, [*map(int, box.run("./app").stdout.split()), *on_device]))


@pytest.mark.parametrize(
    ("cache", "place", "options"),
    [
        ("ccache", "chain", []),
        ("ccache", "chain", ["-MD"]),
        ("ccache", "front", ["-MD"]),
        ("sccache", "chain", []),
    ],
)
def test_no_edit_leaves_a_stale_object(box, request, cache, place, options):
    need(cache, "nvcc")
    if cache == "sccache":
        request.getfixturevalue("sccache")
    box.env["FLAGMAN_CHAIN"] = cache if place == "chain" else ""
    in_front = [cache] if place == "front" else []
    values = dict.fromkeys(EDITS, 1)
    assert build(box, values, in_front, options) == values
    for edit in EDITS:
        values[edit] = 2
        assert build(box, values, in_front, options) == values, f"stale after the {edit} edit"
    before = hits(box, cache)
    assert build(box, values, in_front, options) == values
    # Barred from its direct mode in front of flagman, a recent ccache stores nothing at all.
    stood_aside = place == "front" and ccache_count(box, "bad_input_file") > 0
    assert hits(box, cache) == (0 if stood_aside else before + 1)


@pytest.mark.parametrize("cache", ["", "ccache", "sccache"])
def test_no_edit_is_lost_behind_an_edit_to_the_rules(box, request, cache):
    need("mpicc.openmpi", *cache.split())
    if cache == "sccache":
        request.getfixturevalue("sccache")
    box.start_recording()
    edits = ["source", "header", "rule", "command", "variable", "compiler", "environment"]
    values = dict.fromkeys(edits, 1)
    for edit in [None, *edits, None]:
        values.update({edit: 2} if edit else {})
        wait_for_a_later_time_stamp(box)
        constants = "HEADER, RULE, COMMAND, VARIABLE, COMPILER, ENVIRONMENT"
        text = f'#include "a.h"\nconst char all[] = {{77, {values["source"]}, {constants}}};\n'
        write_if_changed(box, "a.c", text)
        write_if_changed(box, "a.h", f"#define HEADER {values['header']}\n")
        body = f'exec gcc -DCOMPILER={values["compiler"]} -DENVIRONMENT=$SETTING "$@"'
        if edit == "compiler" or not box.exists("bin/gcc-12"):
            os.utime(box.script("bin/gcc-12", body), (values["compiler"],) * 2)
        actions = f'define = ["RULE={values["rule"]}"]\nenv.SETTING = {values["environment"]}'
        box.rules(rule("r", actions))
        env = {
            "FLAGMAN_CHAIN": cache,
            "OMPI_CC": box.path / "bin/gcc-12",
            "OMPI_CFLAGS": f"-DVARIABLE={values['variable']}",
        }
        box.flagman("mpicc.openmpi", f"-DCOMMAND={values['command']}", "-MD", "-c", "a.c", env=env)
        constant = bytes([77, *values.values()])
        assert constant in (box.path / "a.o").read_bytes(), f"stale after the {edit} edit"


@pytest.mark.parametrize("cache", ["ccache", "sccache"])
@pytest.mark.parametrize("variable", ["ICPXCFG", None])
def test_intels_file_of_options_is_part_of_the_key(box, request, cache, variable):
    """The stand-in reads the file as icpx does: the one that ICPXCFG names, else its own."""
    need(cache, "g++")
    if cache == "sccache":
        request.getfixturevalue("sccache")
    icpx = box.script(
        "bin/icpx",
        """
        [ "$1" = --version ] && echo 'Intel(R) oneAPI DPC++/C++ Compiler 2025.3.2' && exit
        exec g++ $(cat "${ICPXCFG:-$0.cfg}") "$@"
        """,
    )
    write_old(box, "a.cpp", "int a;\n")
    options = box.path / ("my.cfg" if variable else "bin/icpx.cfg")
    env = {"FLAGMAN_CHAIN": cache, "ICPXCFG": options if variable else None}
    for option in ("-g0", "-g", "-g0"):
        box.write(options, option)
        box.flagman(icpx, "-c", "a.cpp", "-o", "a.o", env=env)
        assert (".debug_info" in box.read("a.o")) == (option == "-g")
    assert hits(box, cache) == 1


@pytest.mark.parametrize("cache", ["ccache", "sccache"])
def test_the_compiler_behind_an_mpi_wrapper_is_part_of_the_key(box, request, cache):
    need(cache, "mpicxx.openmpi", "clang++")
    if cache == "sccache":
        request.getfixturevalue("sccache")
    write_old(box, "a.cpp", "int a;\n")
    for compiler, mark in (("g++", "GCC:"), ("clang++", "clang version"), ("g++", "GCC:")):
        env = {"FLAGMAN_CHAIN": cache, "OMPI_CXX": compiler}
        box.flagman("mpicxx.openmpi", "-c", "a.cpp", "-o", "a.o", env=env)
        assert mark in box.read("a.o")
    assert hits(box, cache) == 1


def test_a_cache_that_cannot_be_made_safe_is_bypassed_with_the_reason(box):
    box.start_recording()
    box.write("a.f90", "end\n")
    box.flagman(need("gfortran", "ccache"), "-c", "a.f90", env={"FLAGMAN_CHAIN": "ccache"})
    [record] = box.records()
    assert "chain" not in record and record["bypassed"] == ["ccache"]
    assert "Fortran's modules" in record["notes"][0]


@pytest.mark.parametrize(
    ("words", "setting"),
    [
        ("ccache flagman-cc -MD -c a.c", "CCACHE_DEPEND"),
        ("ccache flagman-cc -MD -c a.c", "depend_mode = true"),
        ("ccache flagman-cc -MMD -S a.c", "depend_mode = true"),
        ("links/flagman-cc -MD -c a.c", "depend_mode = true"),
        ("ccache mpicc.openmpi -MD -c a.c", "depend_mode = true"),
        ("ccache gcc -c a.c", "prefix_command = flagman"),
        ("ccache flagman-cc -c a.i", ""),
        ("ccache nvcc -ccbin flagman-c++ -c a.cu", ""),
    ],
)
def test_a_cache_in_front_that_cannot_see_the_rules_stops_the_compile(box, words, setting):
    need("ccache", *{"nvcc", "mpicc.openmpi"} & set(words.split()))
    write_old(box, words.split()[-1], "int a;\n")
    (box.path / "links").mkdir()
    (box.path / "links/flagman-cc").symlink_to(need("ccache"))
    configure_ccache(box, setting if "=" in setting else "")
    env = {"OMPI_CC": "flagman-cc", "CCACHE_DEPEND": 1 if setting == "CCACHE_DEPEND" else None}
    result = box.run(*words.split(), env=env, status=None)
    assert result.returncode != 0 and "FLAGMAN_CHAIN=ccache" in result.stderr
    assert not box.exists("a.o") and not box.exists("a.s")


def test_ccache_in_front_has_no_depend_mode_without_a_dependency_file(box):
    configure_ccache(box, "depend_mode = true")
    write_old(box, "a.c", "int NAME;\n")
    for name in ("first", "second"):
        box.rules(rule("r", f'define = ["NAME={name}"]'))
        box.run("ccache", "flagman-cc", "-c", "a.c")
        assert name in box.read("a.o")


@pytest.mark.parametrize("in_front", [False, True])
def test_gccs_modules_are_read_and_written_by_every_compile(box, in_front):
    need("ccache", "g++")
    compiler = ["ccache", "flagman-c++"] if in_front else ["flagman", "ccache", "g++"]
    write_old(box, "main.cpp", "import sizes;\nint main() { return cells(); }\n")
    for cells in (3, 4, 3):
        write_old(
            box,
            "sizes.cpp",
            f"export module sizes;\nexport inline int cells() {{ return {cells}; }}\n",
        )
        for source in ("sizes.cpp", "main.cpp"):
            box.run(*compiler, "-std=c++20", "-fmodules-ts", "-c", source)
        box.run("g++", "main.o", "sizes.o")
        box.run("./a.out", status=cells)


@pytest.mark.parametrize("setting", ["", "depend_mode = true", "run_second_cpp = false"])
@pytest.mark.parametrize("language", ["hip", "cuda"])
def test_clangs_device_pass_is_never_stale(box, language, setting):
    need("clang++")
    configure_ccache(box, setting)
    options = {
        "hip": "-nogpulib -nogpuinc --offload-arch=gfx90a",
        "cuda": "-nocudalib -nocudainc --cuda-gpu-arch=sm_80 -Btools",
    }[language]
    source = """
        #if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
        #include "name.h"
        __attribute__((device, used)) int NAME = 1;
        #endif
        __attribute__((device)) int on_both_sides;
    """
    # Clang's options for fatbinary are those of older CUDA releases. This one keeps the PTX.
    box.script("tools/fatbinary", 'for last; do :; done; cp "${last##*file=}" "$3"')
    box.script("tools/ptxas", "")
    write_old(box, "k.cpp", source)
    for name in ("first_name", "second_name", "second_name"):
        write_old(box, "name.h", f"#define NAME {name}\n")
        box.flagman("ccache", "clang++", "-x", language, *options.split(), "-MD", "-c", "k.cpp")
        assert name in box.read("k.o")
    assert hits(box, "ccache") == (language == "hip")


def test_depend_mode_does_not_hide_an_edit_to_a_system_header(box):
    configure_ccache(box, "depend_mode = true")
    write_old(box, "a.c", "#include <name.h>\nint NAME;\n")
    for name in ("first", "second"):
        write_old(box, "system/name.h", f"#define NAME {name}\n")
        box.flagman("ccache", "gcc", "-isystem", "system", "-MMD", "-c", "a.c")
        assert name in box.read("a.o")


@pytest.mark.parametrize("cache", ["ccache", "sccache"])
def test_a_file_that_an_option_names_is_part_of_the_key(box, request, cache):
    need(cache, "clang")
    if cache == "sccache":
        request.getfixturevalue("sccache")
    write_old(box, "a.c", "int get(int* p) { return *p; }\n")
    for ignored in ("other", "get"):
        box.write("list", f"fun:{ignored}\n")
        box.flagman(cache, "clang", "-fsanitize=address", "-fsanitize-ignorelist=list", "-c", "a.c")
        assert ("__asan_report_load" in box.read("a.o")) == (ignored == "other")


@pytest.mark.parametrize("place", ["file", "variable", "rule", "env"])
def test_ccaches_own_extra_files_still_count(box, place):
    configure_ccache(box, "extra_files_to_hash = extra" if place == "file" else "")
    box.rules(
        rule("r", "env.LC_ALL = 'C'" + "\nenv.CCACHE_EXTRAFILES = 'extra'" * (place == "rule"))
    )
    in_front = [need("env"), "CCACHE_EXTRAFILES=extra"] if place == "env" else []
    env = {"CCACHE_EXTRAFILES": "extra" if place == "variable" else None}
    write_old(box, "a.c", "int a;\n")
    for text, expected in (("one", 0), ("two", 0), ("one", 1)):
        box.write("extra", text)
        box.flagman(*in_front, "ccache", "gcc", "-c", "a.c", env=env)
        assert hits(box, "ccache") == expected


@pytest.mark.parametrize("chain", ["ccache", "ccache,distcc"])
def test_ccaches_own_prefix_still_runs(box, chain):
    need("nvcc", "distcc")
    prefix = box.script("prefix", 'touch prefix_ran; exec "$@"')
    configure_ccache(box, f"prefix_command = {prefix}")
    source, compiler = ("a.c", "gcc") if "distcc" in chain else ("a.cu", "nvcc")
    write_old(box, source, "int a;\n")
    env = {"FLAGMAN_CHAIN": chain, "FLAGMAN_SPEED": "overlap", "DISTCC_HOSTS": "localhost"}
    box.flagman(compiler, "-c", source, env=env)
    assert box.exists("prefix_ran")


@pytest.fixture
def cc_is_clang_for_ccache(box):
    need("ccache", "gcc")
    (box.path / "tools").mkdir()
    (box.path / "tools/cc").symlink_to(need("clang"))
    box.write(
        "a.c", "#if defined(__clang__) != defined(FOR_CLANG)\n#error\n#endif\nint main() {}\n"
    )
    box.rules(
        """
        [[rule]]
        id = "clang"
        why = "The source compiles only if this fits its compiler."
        when = { compiler = "clang" }
        add = ["-DFOR_CLANG"]
        """
    )
    return box


@pytest.mark.parametrize("setting", ["CCACHE_PATH=tools", "CCACHE_COMPILER=clang"])
@pytest.mark.parametrize("step", [["-c"], []])
def test_the_rules_are_for_the_compiler_that_ccache_chooses(cc_is_clang_for_ccache, setting, step):
    box = cc_is_clang_for_ccache
    words = ["ccache", "cc", *step, "a.c", "-o", "out"]
    for start in (["env", setting, "flagman"], ["flagman", "env", setting]):
        box.run(*start, *words)
        assert "clang version" in box.read("out")
    assert "-DFOR_CLANG" in box.flagman("explain", "--", "env", setting, *words).stdout


def test_a_chain_runs_no_other_compiler_than_the_commands(cc_is_clang_for_ccache):
    box = cc_is_clang_for_ccache
    box.start_recording()
    box.flagman("cc", "-c", "a.c", env={"FLAGMAN_CHAIN": "ccache", "CCACHE_PATH": "tools"})
    assert box.records()[-1]["bypassed"] == ["ccache"]
    # A setting that leads to the same compiler costs nothing.
    box.flagman("cc", "-c", "a.c", env={"FLAGMAN_CHAIN": "ccache", "CCACHE_COMPILER": "gcc"})
    assert ccache_count(box, "cache_miss") == 1


def test_ccaches_direct_mode_stays_off_for_nvcc(box):
    need("nvcc")
    configure_ccache(box, "direct_mode = false")
    for name in ("first", "second", "second"):
        write_old(box, "a.cu", f"#ifndef __CUDA_ARCH__\nint {name}_name;\n#endif\n")
        box.flagman("ccache", "nvcc", "-MD", "-c", "a.cu")
        assert f"{name}_name" in box.read("a.o")
    assert (ccache_count(box, "direct_cache_hit"), hits(box, "ccache")) == (0, 1)


def test_two_build_directories_share_objects_through_redis(box):
    need("ccache", "nvcc")
    box.rules(
        'chain = ["ccache"]\n[[rule]]\nid = "r"\nwhy = "w"\nwhen = { source = "k.cpp" }\nlanguage = "cuda"'
    )
    write_old(box, "main.cpp", "int main() {}\n")
    write_old(box, "k.cpp", "__global__ void kernel() {}\n")
    box.write("CMakeLists.txt", "project(p CXX)\nadd_executable(app main.cpp k.cpp)\n")
    port = free_port()
    with server(
        box, port, need("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""
    ):
        box.env["CCACHE_REMOTE_STORAGE"] = f"redis://127.0.0.1:{port}"
        for name, expected in (("first", 0), ("second", 2)):
            box.env["CCACHE_DIR"] = str(box.home / name)
            box.cmake(build=name)
            box.build(name)
            box.run(f"{name}/app")
            assert hits(box, "ccache") == expected


@pytest.mark.parametrize("chain", ["distcc", "ccache,distcc"])
def test_a_build_runs_through_distccd(box, chain):
    need("distcc", "ccache")
    box.rules('[[rule]]\nid = "r"\nwhy = "w"\ndefine = ["STATUS=3"]')
    box.write("a.c", "int main(void) { return STATUS; }\n")
    port, log = free_port(), box.tmp / "distccd.log"
    log.touch()
    options = ["--listen", "127.0.0.1", "--allow", "127.0.0.1", "--port", port, "--log-file", log]
    # Started by root, distccd becomes a user who may not enter the test's directories.
    with server(
        box,
        port,
        need("distccd"),
        "--daemon",
        "--no-detach",
        "--jobs",
        "1",
        *options,
        env={"TMPDIR": "/tmp"},
    ):
        env = {"FLAGMAN_CHAIN": chain, "DISTCC_HOSTS": f"127.0.0.1:{port}", "DISTCC_FALLBACK": 0}
        result = box.flagman("gcc", "-c", "a.c", env={**env, "DISTCC_VERBOSE": 1})
    assert f"on 127.0.0.1:{port} completed ok" in result.stderr
    box.flagman("gcc", "a.o")
    box.run("./a.out", status=3)
