"""A rule takes effect against all that the real tools add, or the compile stops."""

import shlex

import pytest
from harness import need
from projects import KEEP_NANS, write_rule


def test_an_option_from_clangs_configuration_file_is_named(box):
    configuration = box.write("site.cfg", "# The site's own\n-ffast-math\n")
    banner = f"clang version 19.1.0\\nConfiguration file: {configuration}"
    box.script("bin/mpicxx", f'[ "$1" = -show ] && echo "{box.path}/bin/clang++ -O2"; true')
    box.write("bin/a.c", f'int puts(const char*);\nint main(void) {{ puts("{banner}"); }}')
    box.run(need("gcc"), "bin/a.c", "-o", "bin/clang++")
    box.write("gaps.cpp")
    box.rules(KEEP_NANS)
    said = box.flagman("bin/mpicxx", "-c", "gaps.cpp", status=2).stderr
    assert "keep-nans" in said and "-ffast-math from the configuration of mpicxx" in said
    box.rules(KEEP_NANS + 'add = ["-fno-fast-math"]')
    box.flagman("bin/mpicxx", "-c", "gaps.cpp")


def test_mpichs_option_chooses_the_compiler_that_rules_see(box):
    write_rule(box, 'when = { compiler = "clang" }\ndefine = ["SEEN"]')
    box.write("a.cpp", "#if defined(SEEN) != defined(__clang__)\n#error\n#endif\n")
    for chosen in ([], ["-cxx=clang++"], []):
        box.flagman(need("mpicxx.mpich", "clang++"), *chosen, "-c", "a.cpp")


def test_the_options_of_a_later_nvcc_are_learnt_from_its_help(box):
    help_text = (
        "--lane-count <number>      (-lanes)   \\n        Text (-x).\\n--fresh       (-fresh)"
    )
    box.script(
        "cuda/bin/nvcc", f'[ "$1" = --help ] && printf -- "{help_text}" || exec {need("nvcc")} "$@"'
    )
    words = ["--show", "-lanes", "4", "--fresh", "-fstale", "-c", "a.cpp"]
    shown = shlex.split(
        box.run(box.nvcc_wrapper, *words, env={"CUDA_ROOT": box.path / "cuda"}).stdout
    )
    assert shown[3:8] == ["-lanes", "4", "--fresh", "-Xcompiler", "-fstale"]


@pytest.mark.parametrize(
    "start, variables",
    [
        ("flagman exec -- srun -l app", {}),
        ("flagman exec -- srun --chdir=. --export=PATH,ON=0 app", {}),
        ("flagman exec -- srun --export NONE ./app", {}),
        ("srun flagman exec -- app", {}),
        ('srun env -u PATH "$(command -v flagman)" exec -- app', {}),
        ('eval "$(flagman env ./app)"; srun app', {"SLURM_EXPORT_ENV": "NONE"}),
    ],
)
def test_a_programs_variables_get_past_srun(box, start, variables):
    """The stand-in follows srun(1) in what it exports, and in where it looks for the program."""
    box.program(
        "app",
        "libmpi_gtl_hsa.so",
        source='#include <stdlib.h>\nint main(void) { return !getenv("MPICH_GPU_SUPPORT_ENABLED"); }',
    )
    box.script(
        "bin/srun",
        """
        list=${SLURM_EXPORT_ENV:-ALL}
        while case $1 in --export) shift; list=$1 ;; --export=*) list=${1#*=} ;; -*) ;; *) false ;; esac
        do shift; done
        case $list in *ALL* | *MPICH_GPU_SUPPORT_ENABLED*) ;; *) unset MPICH_GPU_SUPPORT_ENABLED ;; esac
        program=$(command -v "$1" || echo "./$1"); shift
        SLURM_PROCID=0 SLURM_STEP_ID=0 exec "$program" "$@"
        """,
    )
    path = f"{box.path}/bin:{box.env['PATH']}"
    box.run("sh", "-c", start, env={"FLAGMAN_MACHINE": "frontier", "PATH": path, **variables})
