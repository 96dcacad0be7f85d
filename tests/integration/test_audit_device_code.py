"""Whether a program holds code that the machine's GPU can run."""

import pytest
from harness import need

MACHINE_CODE = "-gencode=arch=compute_80,code=sm_80"


# Each verdict is what such a program did on an sm_90 GPU.
@pytest.mark.parametrize(
    ("options", "runs"),
    [
        (["-arch=sm_80"], True),
        ([MACHINE_CODE], False),
        ([MACHINE_CODE, "-gencode=arch=compute_90,code=sm_90"], True),
    ],
)
def test_the_driver_needs_code_in_every_relocatable_object(box, options, runs):
    nvcc = need("nvcc")
    box.write("f.cu", "__device__ int f() { return 7; }\n")
    box.write(
        "k.cu", "__device__ int f();\n__global__ void k(int* p) { *p = f(); }\nint main() {}\n"
    )
    box.run(nvcc, "-dc", "-arch=sm_80", "k.cu")
    box.run(nvcc, "-dc", *options, "f.cu")
    box.run(nvcc, "-arch=sm_80", "k.o", "f.o", "-o", "app")
    assert ("gpu-arch-mismatch" not in box.audit("--machine=daint", "app")) == runs
