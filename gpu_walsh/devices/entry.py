"""Writes the entry points that give each run its own slices and call the kernel.

Every argument travels as a 64-bit integer: the run count, the scratch memory's address and size per run, the
random stream, and then in the order that `Device.bind` lists them each bundle, the arrays, the bytes from one
run's slice to the next, the integers and the scratch offsets.
"""

from collections.abc import Iterator
from itertools import count

from gpu_walsh.devices.signature import Signature, bundle_named, kernels_in, source

_CPU = """
extern "C" __attribute__((flatten)) void {name}_entry(const i64* arguments, i64 run, i64 later) {{
    const i64 {unpack};
    const i64 a3 = arguments[3] + later;
    char* scratch = (char*)a1;
    {call};
}}
"""

# A warp owns a run. The two forms differ in where scratch memory lies, so that each gets its own loads.
# The shuffle tells the compiler that all lanes share `warp`, so that it keeps a run's scalars once for the warp.
_CUDA = """
extern "C" __global__ void {name}_{place}({parameters}) {{
    const int warp = from_lane((int)threadIdx.x / 32, 0);
    const i64 run = (i64)blockIdx.x * (blockDim.x / 32) + warp;
    if (run >= a0) return;
    [[maybe_unused]] char* scratch = {scratch};
    {call};
}}
"""
_PLACES = {"shared": "(char*)shared_memory + warp * (int)a2", "global": "(char*)a1 + run * a2"}


def _arguments(signature: Signature, slots: Iterator[int]) -> str:
    """The C++ expressions for a kernel's or a bundle's parameters."""
    values = {p.name: f"{p.ctype}{{{_arguments(bundle_named(p.ctype), slots)}}}" for p in signature.bundles}
    arrays, scratch = ([p.name for p in group] for group in (signature.arrays, signature.scratch))
    strides = [f"{p.name} stride" for p in signature.sliced]
    slot = {name: f"a{next(slots)}" for name in arrays + strides + signature.integers + scratch} | {"stream": "a3"}
    for p in signature.parameters:
        if p.scratch:
            values[p.name] = f"({p.ctype}*)(scratch + (int){slot[p.name]})"
        elif p.shape:
            offset = f" + run * {slot[f'{p.name} stride']}" if p in signature.sliced else ""
            address = f"({p.ctype}*)((char*){slot[p.name]}{offset})"
            values[p.name] = address if p.pointer else f"*({address})"
        elif p.name in slot:
            values[p.name] = f"({p.ctype}){slot[p.name]}"
    return ", ".join(values[p.name] for p in signature.parameters)


def _calls(file: str) -> Iterator[tuple[str, str, range]]:
    for name, signature in kernels_in(file).items():
        slots = count(4)
        yield name, f"{name}({_arguments(signature, slots)})", range(next(slots))


def cpu_source(file: str) -> str:
    return source(file) + "".join(
        _CPU.format(name=name, call=call, unpack=", ".join(f"a{i} = arguments[{i}]" for i in slots if i != 3))
        for name, call, slots in _calls(file)
    )


def cuda_source(file: str) -> str:
    entries = (
        _CUDA.format(
            name=name, place=place, scratch=scratch, call=call, parameters=", ".join(f"i64 a{i}" for i in slots)
        )
        for name, call, slots in _calls(file)
        for place, scratch in _PLACES.items()
    )
    return source(file) + "\nextern __shared__ u64 shared_memory[];\n" + "".join(entries)
