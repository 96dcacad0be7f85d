"""For a missing header, `why` prescribes a package's folder only if that is meant for -I."""

import pytest

NAMESAKES = {
    "includes its own name": {"topo/gadget.h": "#include <gadget.h>"},
    "includes by the folder": {"topo/gadget.h": '#include "topo/base.h"'},
    "has such a neighbour": {"topo/gadget.h": "", "topo/base.h": "#include <topo/other.h>"},
    "has an umbrella": {"topo/gadget.h": "", "topo.h": "#include <topo/gadget.h>"},
    "lies deeper": {"topo/detail/gadget.h": "#include <topo/base.h>"},
    "hides the C library": {"kernel/gadget.h": "", "kernel/time.h": ""},
    "has a common name": {"topo/config.h": ""},
}
CURES = {
    "a variant": {"gadget/serial/gadget.h": '#include "base.h"'},
    "a suite": {"suite/gadget.h": "/* Use it so:\n#include <gadget.h>\n*/"},
    "its own folder": {"gadget/gadget.h": "#include <gadget/base.h>"},
    "behind a namesake": {"suite/serial/gadget.h": "", "topo/gadget.h": "#include <gadget.h>"},
}


@pytest.mark.parametrize("name", [*NAMESAKES, *CURES])
def test_a_header_in_a_subfolder(box, name):
    files = {**NAMESAKES, **CURES}[name]
    first, *_ = [box.write(f"../sw/include/{path}", text + "\n") for path, text in files.items()]
    box.start_recording()
    box.write("a.c", f"#include <{first.name}>\n")
    env = {"CMAKE_PREFIX_PATH": box.path.parent / "sw"}
    box.flagman("gcc", "-c", "a.c", env=env, status=1)
    said = box.flagman("why", ".", env=env, status=1).stdout
    assert (f"-I{first.parent.resolve()}" in said) == (name in CURES)
