"""Writes the entry points that give each run its own slices and call the kernel.

Every argument travels as a 64-bit integer, in the order that `Device.launch` lists them: the run count,
the scratch memory's address and size per run, each bundle, the arrays, the integers, the scratch offsets.
"""

from collections.abc import Iterator
from itertools import count

from gpu_walsh.devices.signature import Signature, bundle_named, kernels_in, source

_CPU = """
extern "C" void {name}_entry(const i64* arguments) {{
    const i64 {unpack};
    char* scratch = (char*)a1;
    for (i64 run = 0; run < a0; run++) {call};
}}
"""

# A warp owns a run. The two forms differ in where scratch memory lies, so that each gets its own loads.
_CUDA = """
extern "C" __global__ void {name}_{place}({parameters}) {{
    const i64 run = (i64)blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
    if (run >= a0) return;
    [[maybe_unused]] char* scratch = {scratch};
    {call};
}}
"""
_PLACES = {"shared": "(char*)shared_memory + threadIdx.x / 32 * (int)a2", "global": "(char*)a1 + run * a2"}


def _arguments(signature: Signature, slots: Iterator[int]) -> str:
    """The C++ expressions for a kernel's or a bundle's parameters."""
    values = {p.name: f"{p.ctype}{{{_arguments(bundle_named(p.ctype), slots)}}}" for p in signature.bundles}
    names = [p.name for p in signature.arrays] + signature.integers + [p.name for p in signature.scratch]
    slot = {name: f"a{next(slots)}" for name in names}
    for p in signature.parameters:
        if p.scratch:
            values[p.name] = f"({p.ctype}*)(scratch + (int){slot[p.name]})"
        elif p.shape:
            stride = "".join(f" * {slot.get(str(size), size)}" for size in p.shape[1:])
            address = f"({p.ctype}*){slot[p.name]}" + (f" + run{stride}" if p.shape[0] == "runs" else "")
            values[p.name] = address if p.pointer else f"*({address})"
        elif p.name in slot:
            values[p.name] = f"({p.ctype}){slot[p.name]}"
    return ", ".join(values[p.name] for p in signature.parameters)


def _calls(file: str) -> Iterator[tuple[str, str, range]]:
    for name, signature in kernels_in(file).items():
        slots = count(3)
        yield name, f"{name}({_arguments(signature, slots)})", range(next(slots))


def cpu_source(file: str) -> str:
    return source(file) + "".join(
        _CPU.format(name=name, call=call, unpack=", ".join(f"a{i} = arguments[{i}]" for i in slots))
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
