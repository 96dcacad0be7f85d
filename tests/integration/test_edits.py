"""Edits on real compilers, judged by what the compiler then does."""

import json
import os

import pytest
from harness import need
from projects import write_rule


def archive(box, name, source):
    box.write(f"{name}.c", source)
    box.run("gcc", "-c", f"{name}.c")
    box.run("ar", "rc", f"lib{name}.a", f"{name}.o")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(
    "keys, options",
    [
        ('add = ["-fno-finite-math-only"]', "-fno-finite-math-only -O2 -ffast-math"),
        ('remove = ["-ffinite-math-only"]', "-Ofast"),
        ('remove = ["-ffast-math"]', "-Ofast"),
        ('remove = ["-ffast-math -funroll-loops"]', "-O2 -ffast-math -funroll-loops"),
    ],
)
def test_nans_survive(box, compiler, keys, options):
    box.write("gaps.cpp", "bool missing(double x) { return x != x; }")
    box.write(
        "main.cpp", 'bool missing(double);\nint main() { return !missing(__builtin_nan("")); }'
    )
    write_rule(box, keys)
    for launcher, status in ([], 1), ([box.executable], 0):
        box.run(*launcher, need(compiler), *options.split(), "-c", "gaps.cpp")
        box.run(compiler, "main.cpp", "gaps.o")
        box.run("./a.out", status=status)


def test_two_macros_in_one_string_both_arrive(box):
    write_rule(box, 'add = ["-DA=1 -DB=2"]')
    box.write("a.cpp", "static_assert(A + B == 3);")
    box.flagman(need("g++"), "-c", "a.cpp")


def test_an_added_library_comes_after_the_others(box):
    archive(box, "base", "int base(void) { return 0; }")
    archive(box, "upper", "int base(void); int upper(void) { return base(); }")
    box.write("main.c", "int upper(void); int main(void) { return upper(); }")
    write_rule(box, 'add = ["-lbase"]')
    box.run("gcc", "main.c", "-L.", "-lbase", "-lupper", status=1)
    box.flagman("gcc", "main.c", "-L.", "-lbase", "-lupper")


def test_a_library_is_replaced_inside_a_linkers_list(box):
    archive(box, "blas", "int which(void) { return 1; }")
    archive(box, "tuned", "int which(void) { return 0; }")
    box.write("main.c", "int which(void); int main(void) { return which(); }")
    write_rule(box, 'replace = { "-lblas" = ["-ltuned"] }')
    box.flagman("gcc", "main.c", "-L.", "-Wl,--start-group,-lblas,--end-group")
    box.run("./a.out")


def test_a_library_is_replaced_inside_the_linkers_response_file(box):
    archive(box, "blas", "int which(void) { return 1; }")
    archive(box, "tuned", "int which(void) { return 0; }")
    box.write("main.c", "int which(void); int main(void) { return which(); }")
    box.write("link.rsp", "-rpath '/a,b c' -L . -lblas")
    write_rule(box, 'replace = { "-lblas" = ["-ltuned"] }')
    box.flagman("gcc", "main.c", "-Wl,@link.rsp")
    box.run("./a.out")
    assert "[/a,b c]" in box.run("readelf", "-d", "a.out").stdout


@pytest.mark.parametrize("words", [["-Xcompiler", "@host.rsp"], ["-Xcompiler=@host.rsp"]])
def test_an_option_is_removed_from_the_host_compilers_response_file(box, words):
    write_rule(box, 'remove = ["-ffast-math"]')
    box.write("host.rsp", "-ffast-math -DPAIR=1,2")
    box.write("a.cpp", "#ifdef __FAST_MATH__\n#error not removed\n#endif\nint a[] = {PAIR};\n")
    box.flagman(need("nvcc"), *words, "-c", "a.cpp")


def test_the_lto_options_are_distinct(box):
    write_rule(box, 'remove = ["-ffat-lto-objects"]')
    assert box.explained("gcc", "-flto=auto", "-ffat-lto-objects", "-c", "a.c")[1] == [
        "gcc",
        "-flto=auto",
        "-c",
        "a.c",
    ]


def test_words_for_clangs_front_end_all_arrive(box):
    write_rule(box, 'add = ["-Xclang", "-include", "-Xclang", "site.h"]')
    box.write("site.h", "#define SITE 1")
    box.write("own.h", "#define OWN 1")
    box.write("a.cpp", "int y = SITE + OWN;")
    box.flagman(need("clang++"), "-Xclang", "-include", "-Xclang", "own.h", "-c", "a.cpp")


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
@pytest.mark.parametrize("output", [[], ["-o", "app"]])
def test_a_split_leaves_side_files_where_the_compiler_would(box, compiler, output):
    write_rule(box, 'when = { source = "gaps.cpp" }\nremove = ["-ffast-math"]')
    box.write("main.cpp", "int gaps(); int main() { return gaps(); }")
    box.write("gaps.cpp", "int gaps() { return 0; }")
    options = "-g -gsplit-dwarf --coverage -ffast-math ../main.cpp ../gaps.cpp".split()
    for directory, launcher in ("plain", []), ("ruled", [box.executable]):
        (box.path / directory).mkdir()
        box.run(*launcher, need(compiler), *options, *output, cwd=directory)
        box.run("./app" if output else "./a.out", cwd=directory)
    plain, ruled = (sorted(os.listdir(box.path / name)) for name in ("plain", "ruled"))
    assert ruled == plain and len(plain) == 7


def test_nvccs_werror_takes_its_kind_as_the_next_word(box):
    box.start_recording()
    box.write("k.cu", "__global__ void k() {}")
    box.flagman(need("nvcc"), "-arch=sm_80", "-Werror", "all-warnings", "-c", "k.cu")
    assert box.records()[0]["sources"] == ["k.cu"]
    box.flagman("audit", ".")


def test_a_neighbour_in_a_list_for_the_host_keeps_its_variable(box):
    write_rule(box, 'remove = ["-ffast-math"]')
    box.write("inc/site.h", "#ifdef __FAST_MATH__\n#error not removed\n#endif\n")
    box.write("a.cpp", "#include <site.h>")
    box.flagman(
        need("nvcc"), "-Xcompiler", "-I$SITE/inc,-ffast-math", "-c", "a.cpp", env={"SITE": box.path}
    )


def test_the_preprocessors_own_dependency_option_works_through_nvcc(box):
    need("nvcc")
    box.write("own.h", "int f();")
    box.write("a.cpp", '#include "own.h"\n__global__ void k() {}\n')
    box.run(box.nvcc_wrapper, "-arch=sm_80", "-Wp,-MMD,a.d", "-c", "a.cpp", "-o", "a.o")
    listed = box.read("a.d")
    assert "own.h" in listed and "a.cpp" in listed and "tmpxft" not in listed


def test_explain_leaves_alone_what_the_launcher_does(box):
    write_rule(box, 'add = ["-lextra"]\ndefine = ["EXTRA"]')
    box.script("tool", 'echo "$@"')
    assert box.flagman("./tool", "gen.py").stdout == "gen.py\n"
    assert box.explained("./tool", "gen.py") == ([], ["./tool", "gen.py"])


@pytest.mark.parametrize("option", ["-isystem", "-I", "--sysroot"])
def test_a_directory_named_gcc_is_no_compiler(box, option):
    write_rule(box, 'remove = ["-ffast-math"]')
    box.script("sitecc", 'echo "$@"')
    shown = box.flagman("./sitecc", "-ffast-math", option, "netcdf/gcc", "-c", "a.c").stdout
    assert shown == f"{option} netcdf/gcc -c a.c\n"


def test_record_works_with_ccaches_links_on_path(box):
    box.write("a.c", "int a;")
    (box.path / "links").mkdir()
    (box.path / "links/gcc").symlink_to(need("ccache"))
    box.flagman(
        "record", "--", "gcc", "-c", "a.c", env={"PATH": f"{box.path}/links:{box.env['PATH']}"}
    )
    assert len(json.loads(box.flagman("db").stdout)) == 1
    assert "cache_miss\t1" in box.run("ccache", "--print-stats").stdout


@pytest.mark.parametrize("given, redirected", [("c++", True), ("other", True), ("gcc", False)])
def test_kokkoss_launcher_knows_its_compiler_through_a_link(box, given, redirected):
    box.script("bin/g++", "echo host")
    box.script("kokkos-compiler", "echo redirected")
    (box.path / "bin" / given).symlink_to("g++")
    words = [box.path / "bin/g++", f"bin/{given}", "-DKOKKOS_DEPENDENCE", "-c", "a.cpp"]
    shown = box.run(box.kokkos_launcher, "./kokkos-compiler", *words).stdout
    assert shown == ("redirected\n" if redirected else "host\n")


def test_a_pack_may_hold_a_profile(box):
    pack = box.home / ".config/flagman/packs/site.toml"
    box.write(pack, '[[profile]]\nname = "ours"\ndetect = [{ host = "testhost" }]\n')
    assert box.json("doctor")["machine"] == ""
    assert box.json("doctor", env={"FLAGMAN_USE": "site"})["machine"] == "ours"
