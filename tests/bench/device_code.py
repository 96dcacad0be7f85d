"""A source of many large kernels, and the code that nvcc has made of one."""

import re
import struct
from pathlib import Path

KERNEL = """
__device__ __noinline__ double wave(double x) { return sin(x) / (1 + x); }
template <int N> __global__ void kernel(double* p) {
  double v[8];
  for (int i = 0; i < 8; ++i) v[i] = p[threadIdx.x + 32 * i];
#pragma unroll
  for (int i = 0; i < STEPS; ++i) v[i % 8] = v[(i + N) % 8] / (v[(i + 3) % 8] + i) + sqrt(v[i % 8]);
  for (int i = 0; i < 8; ++i) p[threadIdx.x + 32 * i] = wave(v[i]);
}
"""


def many_kernels(count: int, steps: int) -> str:
    launches = "".join(f"  kernel<{number}><<<1, 32>>>(p);\n" for number in range(count))
    return f"{KERNEL.replace('STEPS', str(steps))}void launch(double* p) {{\n{launches}}}\n"


def sections(path: Path) -> dict[str, bytes]:
    """Of an object or a cubin, by name."""
    data = path.read_bytes()
    (table,) = struct.unpack_from("<Q", data, 40)
    count, names = struct.unpack_from("<HH", data, 60)
    headers = [struct.unpack_from("<IIQQQQ", data, table + 64 * i) for i in range(count)]
    found = {}
    for name, kind, _, _, start, size in headers:
        first = headers[names][4] + name
        content = b"%d zeros" % size if kind == 8 else data[start : start + size]
        found[data[first : data.index(0, first)].decode()] = content
    return found


def kernels_in(kept: Path) -> dict[str, bytes]:
    """The instructions, constants and shared memory in the cubins that --keep has left."""
    return {
        f"{cubin.name} {name}": content
        for cubin in kept.glob("*.cubin")
        for name, content in sections(cubin).items()
        if name.startswith((".text", ".nv.constant", ".nv.shared", ".nv.global"))
    }


def host_code_in(path: Path) -> dict[str, bytes]:
    """All but the packed device code, and the debugging information, which holds its size.

    The name of nvcc's temporary source, which has a process id, is blanked.
    """
    return {
        name: re.sub(rb"tmpxft_[0-9a-f]+", b"", content)
        for name, content in sections(path).items()
        if "debug" not in name and name not in (".nv_fatbin", "__nv_relfatbin")
    }
