"""Real Intel and LLVM compilers. `./bootstrap test-vendors` installs them and runs these tests."""

from pathlib import Path

import pytest
from harness import lack


@pytest.fixture
def vendor(request, box):
    """Gives the path of a compiler, and lets its programs link and run."""

    def find(name):
        root = Path(request.config.getoption("--vendors")).resolve() / name
        if not (root / "bin" / name).exists():
            lack(f"{name} in {root}")
        box.env["PATH"] += f":{root}/bin"
        # conda-forge's flang comes without its run-time library, which Debian has.
        runtimes = Path("/usr/lib").glob("llvm-*/lib/clang/*/lib/*/libflang_rt.runtime.a")
        flags = {"flang": " ".join(f"-L{path.parent}" for path in runtimes)}
        box.env["LDFLAGS"] = flags.get(name, "-static-intel")
        return str(root / "bin" / name)

    return find
