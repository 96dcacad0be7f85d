"""A rule on some files holds for the code that those files run, and for no other."""

import pytest
from harness import need
from isolation import EXPECTED, RULE, check_all_links, write_program
from projects import rule, write_project

WHICH = """
    #ifndef RULED
    #define RULED 0
    #endif
    template <class T> __attribute__((noinline)) int which() { return RULED; }
"""
DEFINE = 'define = ["RULED=1"]'


def write_pair(box, first="", second=""):
    """The program prints what which<int>() gives in ruled.cpp, and then in main.cpp."""
    box.write("which.hpp", WHICH)
    box.write("ruled.cpp", f'#include "which.hpp"\n{first}\nint ruled() {{ return which<int>(); }}')
    box.write(
        "main.cpp",
        f'#include "which.hpp"\n{second}\nint ruled();\n'
        'int main() { __builtin_printf("%d%d", ruled(), which<int>()); }',
    )


def build_pair(box, *command, **options):
    for name in ("ruled", "main"):
        box.flagman(*command, "-c", f"{name}.cpp")
    return box.flagman(*command, "ruled.o", "main.o", "-o", "app", **options)


def symbols(box, path):
    return box.run("nm", path).stdout


@pytest.mark.parametrize(
    "compiler, options, link_options",
    [
        ("g++", "-O0 -g", ""),
        ("g++", "-O2 -g -ffunction-sections", "-Wl,--gc-sections"),
        ("clang++", "-O0 -g", ""),
        ("clang++-19", "-O2 -g -gsplit-dwarf", ""),
        ("nvcc", "-O2 -g", ""),
    ],
)
def test_each_file_runs_its_own_copies_and_shares_its_data(box, compiler, options, link_options):
    need(compiler, "ld.gold", "ld.lld")
    check_all_links(box, compiler, options.split(), link_options.split())


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_under_the_sanitizers(box, compiler):
    options = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    check_all_links(box, need(compiler), [*options, "-DINSTRUMENTED"], options, ["lld"])


def test_with_ccache_and_a_launcher_that_sees_no_link(box):
    need("ccache")
    write_program(box)
    box.rules('chain = ["ccache"]\n' + RULE)
    write_project(box, "set(CMAKE_CXX_STANDARD 17)\nadd_executable(app ruled.cpp main.cpp)")
    box.env["CCACHE_HARDLINK"] = "1"
    box.cmake("-DCMAKE_CXX_COMPILER_LAUNCHER=flagman", module=False)
    for _ in range(2):
        box.run("cmake", "--build", "build", "--clean-first")
        assert box.run("build/app").stdout == EXPECTED
    counters = dict(line.split() for line in box.run("ccache", "--print-stats").stdout.splitlines())
    assert int(counters["preprocessed_cache_hit"]) == 2


def test_a_debugger_finds_the_lines_of_a_private_copy(box):
    write_pair(box)
    box.rules(RULE)
    build_pair(box, "g++", "-g")
    [address] = [
        line.split()[0] for line in symbols(box, "app").splitlines() if ".flagman." in line
    ]
    assert "which.hpp:4" in box.run("addr2line", "-e", "app", address).stdout
    assert "int which<int>() [clone .flagman." in box.run("nm", "-C", "app").stdout


def test_files_with_the_same_edits_share_their_copies(box):
    write_pair(box)
    box.write(
        "other.cpp", '#include "which.hpp"\ntemplate int which<long>();\nint o = which<int>();'
    )
    box.rules(RULE + rule("other", DEFINE + '\nadd = ["-Wall"]', source="other.cpp"))
    box.flagman("g++", "other.cpp", "ruled.cpp", "main.cpp", "-o", "app")
    assert box.run("./app").stdout == "10"
    assert symbols(box, "app").count("_Z5whichIiEiv") == 2


@pytest.mark.parametrize(
    "text",
    [
        rule("all", DEFINE),
        rule("all", DEFINE, source="**"),
        rule("all", DEFINE, language="c++", compiler="gcc"),
        rule("quiet", 'add = ["-Wall", "-g", "-lm"]', source="ruled.cpp"),
        rule("absent", 'remove = ["-ffast-math"]', source="ruled.cpp"),
        rule("asked", DEFINE + "\nisolate = false", source="ruled.cpp"),
    ],
)
def test_a_rule_on_every_file_or_on_no_code_isolates_nothing(box, text):
    write_pair(box)
    box.rules(text)
    assert "-flto" in box.explained("g++", "-flto", "-c", "ruled.cpp")[1]
    box.flagman("g++", "-c", "ruled.cpp")
    assert "flagman" not in symbols(box, "ruled.o")


def test_a_file_that_is_spared_another_rule_is_apart_too(box):
    write_pair(box)
    box.rules(rule("all", DEFINE) + rule("not-here", 'remove = ["-DRULED"]', source="ruled.cpp"))
    build_pair(box, "g++")
    assert box.run("./app").stdout == "01"


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_under_link_time_optimisation_and_in_a_command_that_links(box, compiler):
    write_pair(box)
    box.rules(RULE)
    build_pair(box, need(compiler), "-O2", "-flto")
    assert box.run("./app").stdout == "10"
    for inputs in (["ruled.cpp", "main.o"], ["main.o", "ruled.cpp"]):
        box.flagman(compiler, "-O2", "-flto", *inputs, "-o", "whole")
        assert box.run("./whole").stdout == "10"


def test_other_arguments_of_an_explicit_template_stay_private(box):
    write_pair(box, "using Real = double;\ntemplate int which<Real>();")
    box.rules(RULE)
    build_pair(box, "g++")
    assert box.run("./app").stdout == "10"


def test_a_bold_explicit_instantiation_does_not_replace_another_files_copy(box):
    write_pair(box, "template int which<int>();")
    box.rules(rule("loose", DEFINE + '\nadd = ["-ffast-math"]', source="ruled.cpp"))
    assert (
        "main.o would run the int which<int>() of ruled.o"
        in build_pair(box, "g++", status=1).stderr
    )
    box.run("ar", "rcs", "both.a", "ruled.o", "main.o")
    box.flagman("g++", "both.a", status=1)
    box.flagman("g++", "main.o", "ruled.o", "-o", "app")
    assert box.run("./app").stdout == "10"
    write_pair(box, "template int which<int>();", "extern template int which<int>();")
    build_pair(box, "g++")
    assert box.run("./app").stdout == "11"


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_link_that_relied_on_an_implicit_copy_says_so(box, linker):
    write_pair(box, second="extern template int which<int>();")
    box.rules(RULE)
    said = build_pair(box, "g++", f"-fuse-ld={linker}", status=1).stderr
    assert "ruled.o holds int which<int>()" in said and "isolate = false" in said


def test_shared_data_reaches_the_only_copy(box):
    """Its detour finds no function of the plain name."""
    table = "inline int (*table[])() = {which<long>};\nint only() { return table[0](); }"
    write_pair(box, table, 'int only();\nint first = __builtin_printf("%d", only());')
    box.rules(RULE)
    for options in ([], ["-static"], ["-no-pie", "-fuse-ld=gold"], ["-fuse-ld=lld"]):
        build_pair(box, "g++", "-std=c++17", *options)
        assert box.run("./app").stdout == "110"


def test_std_any_without_rtti(box):
    header = "#include <any>\n"
    write_pair(
        box,
        header + "std::any made() { return 1; }",
        header + "std::any made();\nint value = std::any_cast<int>(made());",
    )
    box.rules(RULE)
    build_pair(box, "g++", "-std=c++17", "-fno-rtti")
    assert box.run("./app").stdout == "10"


def test_an_object_with_more_sections_than_its_header_can_count(box):
    sections = r'asm(".macro one\n.section .s\\@,\"a\"\n.endm\n.rept 66000\none\n.endr\n.text");'
    write_pair(
        box,
        sections + "\ntemplate int which<long>();",
        "extern template int which<long>();\nint x = which<long>();",
    )
    box.rules(RULE)
    for name in ("ruled", "main"):
        box.flagman("g++", "-c", f"{name}.cpp")
    box.run("g++", "-fuse-ld=lld", "-Wl,--gc-sections", "ruled.o", "main.o", "-o", "app")
    assert box.run("./app").stdout == "10"


def test_what_cannot_be_kept_apart_stops_and_leaves_no_object(box):
    write_pair(box)
    box.rules(RULE)
    compiler = box.script("g++", f'set -- "$@" -flto\nexec {need("g++")} "$@"')
    assert "rule ruled cannot be kept" in box.flagman(compiler, "-c", "ruled.cpp", status=2).stderr
    assert not box.exists("ruled.o")


KERNEL = """
    template <class T> __global__ void kernel(T* p) { *p = RULED; }
    template <class T> __global__ void asked_for(T* p) { *p = RULED; }
"""


def test_relocatable_device_code_keeps_a_kernel_for_each_rule(box):
    launch = KERNEL + "void {}() {{ kernel<int><<<1, 1>>>(0); asked_for<int><<<1, 1>>>(0); }}"
    write_pair(
        box,
        KERNEL
        + "template __global__ void asked_for<int>(int*);"
        + launch[len(KERNEL) :].format("a"),
        KERNEL
        + "extern template __global__ void asked_for<int>(int*);"
        + launch[len(KERNEL) :].format("b"),
    )
    box.rules(RULE)
    need("nvcc")
    build_pair(box, box.nvcc_wrapper, "-rdc=true", "-arch=sm_80")
    box.run("nvcc", "-arch=sm_80", "-dlink", "-cubin", "ruled.o", "main.o", "-o", "all.cubin")
    names = [
        line.split()[-1]
        for line in box.run("readelf", "-sW", "all.cubin").stdout.splitlines()
        if " FUNC " in line
    ]
    assert sorted(name[2:] for name in names) == ["6kernelIiEvPT_"] * 2 + ["9asked_forIiEvPT_"]


def test_hip_launches_a_kernel_by_a_handle_of_its_own(box):
    write_pair(
        box, f"#include <hip/hip_runtime.h>\n{KERNEL}\nvoid a() {{ kernel<int><<<1, 1>>>(0); }}"
    )
    box.rules(RULE)
    box.flagman(need("hipcc"), "--offload-arch=gfx90a", "-c", "ruled.cpp")
    assert " V _Z6kernelIiEvPT_.flagman." in symbols(box, "ruled.o")


def test_bisect_blames_the_file_that_runs_an_inline_function(box):
    box.write(
        "nan.hpp", "template <class T> __attribute__((noinline)) bool bad(T x) { return x != x; }"
    )
    box.write("first.cpp", '#include "nan.hpp"\nbool (*supplier)(double) = bad<double>;')
    box.write("user.cpp", '#include "nan.hpp"\nbool check(double x) { return bad(x); }')
    box.write(
        "main.cpp",
        '#include <cstdlib>\nbool check(double);\nint main() { return !check(std::atof("nan")); }',
    )
    write_project(box, "add_executable(app first.cpp user.cpp main.cpp)")
    box.cmake("-DCMAKE_CXX_FLAGS=-O2 -ffast-math")
    box.build()
    found = box.json("bisect", "build", "--test", "build/app", "--write")
    assert found["files"] == [str(box.path / "user.cpp")] and found["notes"] == []
    box.build()
    box.run("build/app")


# Each has a header, ruled.cpp and main.cpp. The program ends well if each file runs its own code.
CORNERS = {
    "computed goto": (
        """
        inline int run(const char* p) {
          static void* const labels[] = {&&add, &&end};
          int sum = 0;
          goto *labels[*p++];
          add: sum += 1 + RULED; goto *labels[*p++];
          end: return sum;
        }
        """,
        'int ruled() { return run("\\0\\0\\1") - 3; }',
        'int own() { return run("\\0\\0\\1") - 2; }',
    ),
    "std::visit": (
        """
        #include <variant>
        inline int visit(std::variant<int, char> v) {
          return std::visit([](auto, auto) { return RULED; }, v, v);
        }
        """,
        "int ruled() { return visit(1); }",
        "int own() { return visit(1); }",
    ),
    "inline variable": (
        "struct Table { int (*f)(); Table() : f(which<int>) {} };\ninline Table table;",
        "int ruled() { return which<int>(); }",
        "int own() { return table.f() + which<int>(); }",
    ),
    "specialization": (
        "extern thread_local int depth;\ntemplate <> int which<char>();",
        "thread_local int depth = which<int>();\ntemplate <> int which<char>() { return 1; }\n"
        "int ruled() { return which<int>(); }",
        "int own() { return which<int>() + depth - 1; }",
    ),
    "local final class": (
        """
        struct Base { virtual ~Base() = default; };
        inline Base* make_or_cast(Base* base) {
          struct Local final : Base {};
          return base ? dynamic_cast<Local*>(base) : new Local;
        }
        Base* made();
        """,
        "Base* made() { return make_or_cast(nullptr); }\nint ruled() { return 1; }",
        "Base* (*volatile cast)(Base*) = make_or_cast;\nint own() { return !cast(made()); }",
    ),
    "key function": (
        "struct Keyed { virtual int key(); virtual int other() { return 0; } };",
        "int Keyed::key() { return 0; }\nKeyed keyed;\nint ruled() { return 1; }",
        "int own() { Keyed* volatile keyed = new Keyed; return keyed->key(); }",
    ),
}


@pytest.mark.parametrize(
    "command",
    ["g++ -O0", "g++ -O2 -fPIC -fno-semantic-interposition", "clang++-19 -O2 -fno-inline"],
)
@pytest.mark.parametrize("corner", CORNERS)
def test_corners_of_the_language(box, corner, command):
    header, ruled, own = CORNERS[corner]
    box.write("which.hpp", WHICH)
    box.write("corner.hpp", header)
    includes = '#include "which.hpp"\n#include "corner.hpp"\n'
    box.write("ruled.cpp", includes + ruled)
    box.write(
        "main.cpp",
        f"{includes}{own}\nint ruled();\nint main() {{ return own() != 0 || ruled() != 1; }}",
    )
    box.rules(rule("loose", DEFINE + '\nadd = ["-ffast-math"]', source="ruled.cpp"))
    build_pair(box, *command.split(), "-std=c++17")
    box.run("./app")
    box.flagman(*command.split(), "main.o", "ruled.o", "-o", "app")
    box.run("./app")
