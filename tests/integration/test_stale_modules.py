"""A rule on a Fortran module reaches its users, also where the makefile does not know them."""

from functools import partial

import pytest
from harness import need
from projects import as_release_1_1_0_wrote, edit_rules, rule
from test_freshness import assert_stops_once, touch
from test_stale_makefiles import record

EIGHT = rule("eight", 'add = ["-fdefault-real-8"]', source="kinds.f90")
KINDS = """module kinds
integer, parameter :: k = kind(1.0)
interface
module subroutine inner()
end subroutine
end interface
end module
"""
# Each stands at the top of a subroutine that prints k.
USES = {
    "plain.f90": "use kinds",
    "capitals.f90": "USE Kinds, ONLY: k",
    "colons.f90": "use,non_intrinsic::kinds",
    "semicolon.f90": "use iso_c_binding; use kinds ! for k",
    "continued.f90": "use & ! the next line\r\n\r\n  kinds",
    "broken.f90": "use ki&\n  &nds",
    "openmp.f90": "!$ use kinds",
    "fixed.f": "      use\n     & kinds",
    "numbered.f": "c by Smith &\n      use\n     1kinds",
    "labelled.F90": "/* a comment */ 10 use kinds",
    "macro.F90": '#define USES "Uses.inc"\n#include USES',
    "named.F90": "#define NAME kinds\nuse NAME",
    "pasted.F90": "# define PASTE(a, b) a/**/b\nuse &\nPASTE(ki,nds)",
    "given.F90": "use GIVEN",
    "hidden.F90": "#define IMPORT(x) use x\nIMPORT(kinds)",
    "broken.F90": "#define NAME\\\n kinds\nuse NAME",
    "included.f90": "include 'Uses.inc'",
    "preprocessed.F90": '#include "Uses.inc"',
    "indirect.f90": "use middle",
}


def make_alone(box, **options):
    return box.run(need("make"), "FC=flagman gfortran", **options)


def write_makefile(box, sources):
    objects = " ".join(name.split(".")[0] + ".o" for name in sources)
    rules = [
        f"%.o: %.{kind} ; $(FC) -fopenmp -Iinc -DGIVEN=kinds -c $<\n"
        for kind in ("f", "f90", "F90")
    ]
    box.write("Makefile", f"app: {objects} ; $(FC) $^ -o $@\n" + "".join(rules))


def write_pair(box):
    need("gfortran")
    box.write("kinds.f90", KINDS)
    box.write("main.f90", "use kinds\nprint '(i1)', k\nend\n")
    box.write("other.f90", "subroutine other ! with no use kinds\ninteger kinds\nend\n")
    write_makefile(box, ["kinds.f90", "other.f90", "main.f90"])


def test_each_way_to_use_a_module_counts_and_nothing_else(box):
    write_pair(box)
    show = "      print '(i1)', k\n"
    for name, use in USES.items():
        box.write(name, f"!\n      subroutine {name.split('.')[0]}\n{use}\n{show}      end\n")
    box.write("inc/Uses.inc", "use kinds\n")
    box.write("middle.f90", "module middle\nuse kinds\nend module\n")
    box.write(
        "sub.f90", f"submodule (kinds) sub\ncontains\nmodule procedure inner\n{show}end\nend\n"
    )
    calls = "".join(f"call {name.split('.')[0]}\n" for name in [*USES, "inner"])
    box.write("main.f90", f"use kinds\n{calls}end\n")
    write_makefile(box, ["kinds.f90", "middle.f90", "sub.f90", "other.f90", *USES, "main.f90"])
    record(box, "FC=gfortran")
    edit_rules(box, EIGHT)
    assert "other.f90" not in record(box, "FC=gfortran").stdout
    assert box.run("./app").stdout == "8\n" * (len(USES) + 1)
    assert "gfortran" not in record(box, "FC=gfortran").stdout


@pytest.mark.parametrize("cause", ["other.f90", "kinds.f90", "kinds.o"])
def test_under_a_launcher_alone_the_build_stops_once(box, cause):
    build = partial(make_alone, box)
    write_pair(box)
    build()
    edit_rules(box, EIGHT)
    if cause == "kinds.o":
        (box.path / cause).unlink()
    else:
        touch(box, cause)
    assert_stops_once(box, build, "main.o: it was compiled with a stale kinds.mod", expected="8\n")


def test_a_module_that_has_left_the_build_stops_it_only_once(box):
    build = partial(make_alone, box)
    write_pair(box)
    build()
    box.write("successor.f90", KINDS)
    write_makefile(box, ["successor.f90", "other.f90", "main.f90"])
    edit_rules(box, EIGHT)
    touch(box, "kinds.f90")
    assert_stops_once(box, build, "main.o", expected="4\n")
    touch(box, "other.f90")
    assert "main.f90" not in build().stdout


ORDERED = "app: kinds.o middle.o main.o ; $(FC) $^ -o $@\n"
COMPILE = "%.o: %.F90 ; $(FC) -c $<\n"
PREPROCESS = "%.f90: %.F90 ; $(FC) -E -P $< > $@\n%.o: %.f90 ; $(FC) -c $<\n"
ROUNDABOUT = {
    "piped": "$(FC) -E -P $< 2>&1 | grep . | sed 's/  */ /' > $@",
    "through tee": "{ $(FC) -E -P $<; echo; } | tee $@ > /dev/null",
    "moved": "$(FC) -E -P $< > $@.tmp && mv $@.tmp $@",
    "edited": "$(FC) -E -P $< > $@; echo '! end' >> $@",
    "twice": "$(FC) -E -P $< | grep . | $(FC) -E -P - > $@",
    "beside a list": "$(FC) -E -P $< | cat > $@; touch $*.c; $(FC) -MM $*.c > $*.d",
    "in passes": "cp $< $*.F; $(FC) -E -P $*.F -o $*.i; grep . $*.i > $@; rm $*.F $*.i",
}
MAKEFILES = {
    "order only": "app: main.o middle.o kinds.o ; $(FC) $^ -o $@\n"
    "main.o: | middle.o\nmiddle.o: | kinds.o\n" + COMPILE,
    "source removed": ORDERED + "%.o: %.F90 ; cp $< $*.F; $(FC) -ffree-form -c $*.F; rm $*.F\n",
    "source preprocessed": ORDERED + ".SUFFIXES:\n" + PREPROCESS,
    "source preprocessed and kept": ORDERED + ".SUFFIXES:\n.SECONDARY:\n" + PREPROCESS,
    **{
        f"source {name}{kept}": f"{ORDERED}.SUFFIXES:\n{special}%.f90: %.F90 ; {recipe}\n"
        "%.o: %.f90 ; $(FC) -c $<\n"
        for name, recipe in ROUNDABOUT.items()
        for kept, special in (("", ""), (" and kept", ".SECONDARY:\n"))
    },
    "included file piped": ORDERED + "kinds.inc: kinds.F90 ; $(FC) -E -P $< | grep . > $@\n"
    "kinds.o: kinds.inc ; echo \"include 'kinds.inc'\" > k.f90; $(FC) -c k.f90 -o $@\n" + COMPILE,
    "module named by a macro": ORDERED + "%.o: %.F90 ; $(FC) -Dkinds=renamed -MD -MP -c $< -o $@\n",
    "objects moved": ORDERED + "%.o: %.F90 ; $(FC) -c $< -o new.$@ && mv new.$@ $@\n",
    "modules moved": ORDERED
    + "%.o: %.F90 ; mkdir -p m; $(FC) -Im -c $< && (mv *.mod m || true) 2>/dev/null\n",
    "only in archives": "app: k.a m.a main.o ; $(FC) main.o m.a k.a -o $@\n"
    "k.a: kinds.F90 ; $(FC) -c $< && ar rc $@ kinds.o && rm kinds.o\n"
    "m.a: middle.F90 ; $(FC) -c $< && ar rc $@ middle.o && rm middle.o\n" + COMPILE,
    "changed sources only": "app: kinds.F90 middle.F90 main.F90\n"
    "\t$(FC) -c $?\n\t$(FC) kinds.o middle.o main.o -o $@\n",
}


def write_chain(box, makefile, library=".", program="."):
    """The program prints the VALUE of kinds.F90, which it gets through another module."""
    need("gfortran")
    text = "module kinds\ninteger, parameter :: k = VALUE\nend module\n"
    box.write(f"{library}/kinds.F90", "#ifndef VALUE\n#define VALUE 0\n#endif\n" + text)
    box.write(f"{program}/middle.F90", "module middle\nuse kinds\nend module\n")
    box.write(f"{program}/main.F90", "use middle\nprint '(i1)', k\nend\n")
    box.write(f"{program}/Makefile", "FC = gfortran\n" + makefile)


def set_value(box, value, source="kinds.F*"):
    edit_rules(box, rule("value", f'define = ["VALUE={value}"]', source=source))


def assert_right_after_one_stop_at_most(box, build, value, program="./app"):
    first = build(status=None)
    if first.returncode != 0:
        assert "stale object" in first.stderr
        build()
    assert box.run(program).stdout == f"{value}\n"


@pytest.mark.parametrize("way", ["record", "launcher"])
@pytest.mark.parametrize("style", MAKEFILES)
def test_a_rule_reaches_a_modules_users_in_any_makefile(box, style, way):
    build = partial(record if way == "record" else make_alone, box)
    write_chain(box, MAKEFILES[style])
    build()
    for value in (1, 2, 1):
        set_value(box, value)
        touch(box, "main.F90")
        assert_right_after_one_stop_at_most(box, build, value)
    touch(box, "main.F90")
    assert "middle.F90" not in build().stdout


# As Lustre would. A file then seems older than the command that wrote it.
TO_WHOLE_SECONDS = "touch -d @$$(date +%s)"
COARSE = {
    "source": f"kinds.f90: kinds.F90 ; $(FC) -E -P $< | grep . > $@; {TO_WHOLE_SECONDS} $@\n"
    "kinds.o: kinds.f90 ; $(FC) -c $<\n",
    "included file": f"kinds.inc: kinds.F90 ; $(FC) -E -P $< | cat > $@; {TO_WHOLE_SECONDS} $@\n"
    "kinds.o: kinds.inc ; echo \"include 'kinds.inc'\" > k.f90; $(FC) -c k.f90 -o $@\n",
}


@pytest.mark.parametrize("style", COARSE)
def test_where_files_are_dated_by_whole_seconds(box, style):
    write_chain(box, ORDERED + COARSE[style] + COMPILE)
    box.run("touch", "-d", "yesterday", "kinds.F90")
    for value in (1, 2, 1, 3):
        set_value(box, value)
        record(box)
        assert box.run("./app").stdout == f"{value}\n"


@pytest.mark.parametrize("special", ["", ".SECONDARY:\n"])
@pytest.mark.parametrize("edit", ['define = ["VALUE=2"]', 'define = ["VALUE=1", "UNUSED"]'])
def test_a_recipe_may_change_how_it_preprocesses(box, edit, special):
    write_chain(box, ORDERED + ".SUFFIXES:\n" + special + PREPROCESS)
    set_value(box, 1)
    record(box)
    write_chain(box, MAKEFILES["source moved"] + special)
    record(box)
    edit_rules(box, rule("value", edit, source="kinds.F90"))
    record(box)
    assert box.run("./app").stdout == ("2\n" if "VALUE=2" in edit else "1\n")
    assert "gfortran" not in record(box).stdout


def test_piped_sources_of_one_name_are_told_apart(box):
    write_chain(box, "")
    box.write("other/kinds.F90", "subroutine other\nend\n")
    box.write(
        "Makefile",
        ".SUFFIXES:\n.SECONDARY:\nFC = gfortran\n"
        "app: kinds.o other/kinds.o middle.o main.o ; $(FC) $^ -o $@\n"
        f"%.f90: %.F90 ; {ROUNDABOUT['piped']}\n%.o: %.f90 ; $(FC) -c $< -o $@\n",
    )
    for value in (1, 2):
        set_value(box, value, source=f"{box.run('pwd').stdout.strip()}/kinds.F90")
        record(box)
        assert box.run("./app").stdout == f"{value}\n"


def test_a_compile_does_not_stop_for_a_source_that_is_being_preprocessed(box):
    # The pass over b.F90 writes its output, and ends only when a.f90 has been compiled.
    write_chain(
        box,
        ".SUFFIXES:\n.SECONDARY:\nall: a.o b.f90\n"
        "a.f90: a.F90 ; until test -e begun; do sleep 0.01; done; $(FC) -E -P $< > $@\n"
        "a.o: a.f90 ; $(FC) -c $<; s=$$?; touch ended; exit $$s\n"
        "b.f90: b.F90 ; $(FC) -B./ -E -P $< > $@\n",
    )
    wait = "touch begun; until test -e ended; do sleep 0.01; done"
    box.write("f951", f'#!/bin/sh\n$(gfortran -print-prog-name=f951) "$@"\n{wait}\n')
    box.run("chmod", "+x", "f951")
    for name in "ab":
        box.write(f"{name}.F90", "print *, VALUE\nend\n")
    for value in (1, 2):
        set_value(box, value, source="*.F90")
        box.run("rm", "-f", "begun", "ended")
        box.run("flagman", "record", "--", "make", "-j2")
    assert "2" in box.run("cat", "b.f90").stdout


def test_a_file_that_the_preprocessor_appends_to_is_not_removed(box):
    write_chain(box, "all.o: kinds.F90 ; $(FC) -E -P $< >> all.f90; $(FC) -c all.f90\n")
    box.write("all.f90", "! by hand\n")
    record(box)
    set_value(box, 1)
    record(box, status=None)
    assert box.run("head", "-n1", "all.f90").stdout == "! by hand\n"


def test_a_source_that_was_also_preprocessed_keeps_its_date(box):
    write_chain(box, ORDERED + "%.o: %.F90 ; $(FC) -E $< | cat > $*.txt; $(FC) -c $<\n")
    box.write("kinds.F90", '#include "kinds.h"\n')
    for value in (3, 4):
        box.write("kinds.h", f"module kinds\ninteger :: k = VALUE, other = {value}\nend module\n")
        set_value(box, value)
        record(box)
    dates = box.run("stat", "-c%y", "kinds.F90", "kinds.h").stdout
    set_value(box, 1)
    record(box)
    assert box.run("./app").stdout == "1\n"
    assert box.run("stat", "-c%y", "kinds.F90", "kinds.h").stdout == dates


def test_a_source_of_the_same_stem_keeps_the_date_of_its_edit(box):
    need("gfortran")
    box.write("Makefile", "a.o: a.f90 ; gcc -E a.c | cat > a.txt; gfortran -c a.f90\n")
    box.write("a.c", "int a;\n")
    box.write("a.f90", "end\n")
    record(box)
    box.write("a.f90", "print *\nend\n")
    date = box.run("stat", "-c%y", "a.f90").stdout
    set_value(box, 1, source="a.c")
    assert "gfortran" in record(box).stdout
    assert box.run("stat", "-c%y", "a.f90").stdout == date


@pytest.mark.parametrize("is_cleaned", [False, True])
def test_a_module_of_another_build_counts(box, is_cleaned):
    program = "app: middle.o main.o ; $(FC) $^ -o $@\n%.o: %.F90 ; $(FC) -I../lib -c $<\n"
    write_chain(box, program, "lib", "program")
    box.write("lib/Makefile", "kinds.o: ; gfortran -c kinds.F90\nclean: ; rm *.o *.mod\n")
    for value in (1, 2):
        set_value(box, value)
        if is_cleaned and value == 2:
            box.run("make", "clean", cwd="lib")
        record(box, cwd="lib")
        record(box, cwd="program")
        assert box.run("program/app").stdout == f"{value}\n"


@pytest.mark.parametrize("has_journal", [False, True])
@pytest.mark.parametrize("recipe", ["-J../prefix", "&& cp kinds.mod ../prefix"])
def test_an_installed_module_is_taken_as_it_is(box, recipe, has_journal):
    program = "app: middle.o main.o ; $(FC) $^ -o $@\n%.o: %.F90 ; $(FC) -I../prefix -c $<\n"
    write_chain(box, program, "lib", "program")
    box.write("lib/Makefile", f"kinds.o: ; $(FC) -c kinds.F90 {recipe}\n")
    (box.path / "prefix").mkdir()
    if has_journal:
        box.start_recording()
    set_value(box, "${CHOICE}")
    for directory, choice in (("lib", 1), ("program", 2)):
        make_alone(box, cwd=directory, env={"CHOICE": choice})
    assert box.run("program/app").stdout == "1\n"


def test_a_module_that_two_variants_share_is_made_again_by_either(box):
    variant = "$B.app: $B.kinds.o $B.middle.o $B.main.o ; $(FC) $^ -o $@\n"
    write_chain(box, variant + "$B.%.o: %.F90 ; $(FC) -$B -c $< -o $@\n")
    record(box, "B=O1")
    record(box, "B=g")
    edit_rules(box, rule("checks", 'add = ["-fcheck=all"]', flag="-g"))
    touch(box, "main.F90")
    record(box, "B=O1")
    assert box.run("./O1.app").stdout == "0\n"


def test_a_module_that_something_else_has_written_since_is_left_alone(box):
    write_chain(box, ORDERED.replace("kinds.o", "$(KINDS).o") + COMPILE)
    box.run("cp", "kinds.F90", "stub.F90")
    record(box, "KINDS=stub")
    record(box, "KINDS=kinds")
    set_value(box, 1, "stub.F90")
    assert_right_after_one_stop_at_most(box, lambda **more: record(box, "KINDS=kinds", **more), 0)
    box.write("kinds.mod", "the user's own")
    set_value(box, 1)
    record(box, "main.F90")
    assert (box.path / "kinds.mod").read_text() == "the user's own"


def test_a_module_inside_a_condition_is_made_again_with_its_object(box):
    build = partial(make_alone, box)
    write_chain(box, ORDERED + COMPILE)
    box.write("kinds.F90", "#if 1\n" + (box.path / "kinds.F90").read_text() + "#endif\n")
    build()
    edit_rules(box, rule("fast", 'add = ["-O1"]', source="kinds.F90"))
    for name in ("kinds.F90", "middle.F90", "main.F90"):
        touch(box, name)
    assert_right_after_one_stop_at_most(box, build, 0)
    touch(box, "main.F90")
    build()


@pytest.mark.parametrize("is_stub_used", [False, True])
def test_the_maker_of_a_module_inside_a_condition_is_not_told_by_its_date(box, is_stub_used):
    objects = "stub.o" if is_stub_used else "kinds.o stub.o"
    write_chain(box, ORDERED.replace("kinds.o", objects) + COMPILE)
    box.write(
        "stub.F90", f"/*\n#if old\n*/\n#if {int(is_stub_used)}\n{box.read('kinds.F90')}#endif\n"
    )
    # The real module seems as new as the stub's object, and the stub's own seems older.
    date = "yesterday" if is_stub_used else "tomorrow"
    box.script("f951", f'$(gfortran -print-prog-name=f951) "$@" && touch -cd {date} kinds.mod')
    for value in (1, 2):
        set_value(box, value, "stub.F90" if is_stub_used else "kinds.F90")
        record(box, "FC=gfortran -B./")
        assert box.run("./app").stdout == f"{value}\n"


def test_a_module_that_release_1_1_0_recorded_is_not_read_again(box):
    known = "main.o: middle.mod\nmiddle.o middle.mod: kinds.mod\n%.o %.mod: %.F90 ; $(FC) -c $<\n"
    write_chain(box, "app: main.o middle.o kinds.o ; $(FC) $^ -o $@\n" + known)
    record(box)
    as_release_1_1_0_wrote(box)
    set_value(box, 1)
    record(box)
    assert box.run("./app").stdout == "1\n"


def test_a_dry_run_under_record_removes_nothing(box):
    write_chain(box, ORDERED + COMPILE)
    record(box)
    set_value(box, 1)
    record(box, "-n")
    assert box.exists("kinds.o") and box.exists("kinds.mod")
