"""A rule on a Fortran module reaches its users, also where the makefile does not know them."""

import pytest
from harness import need
from projects import edit_rules, rule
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
    "included.f90": "include 'Uses.inc'",
    "preprocessed.F90": '#include "Uses.inc"',
    "indirect.f90": "use middle",
}


def write_makefile(box, sources):
    objects = " ".join(name.split(".")[0] + ".o" for name in sources)
    rules = [f"%.o: %.{kind} ; $(FC) -fopenmp -Iinc -c $<\n" for kind in ("f", "f90", "F90")]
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
    def build(**options):
        return box.run(need("make"), "FC=flagman gfortran", **options)

    write_pair(box)
    build()
    edit_rules(box, EIGHT)
    if cause == "kinds.o":
        (box.path / cause).unlink()
    else:
        touch(box, cause)
    assert_stops_once(box, build, "main.o: it uses the stale module kinds", expected="8\n")


def test_a_module_that_has_left_the_build_stops_it_only_once(box):
    def build(**options):
        return box.run(need("make"), "FC=flagman gfortran", **options)

    write_pair(box)
    build()
    box.write("successor.f90", KINDS)
    write_makefile(box, ["successor.f90", "other.f90", "main.f90"])
    edit_rules(box, EIGHT)
    touch(box, "kinds.f90")
    assert_stops_once(box, build, "main.o", expected="4\n")
    touch(box, "other.f90")
    assert "main.f90" not in build().stdout
