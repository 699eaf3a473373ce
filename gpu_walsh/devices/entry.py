"""Writes the entry points that give each run its own slices and call a kernel, or all the kernels of a step.

Every argument travels as a 64-bit integer: the run count, the scratch memory's address and size per run, the
random stream, and then in the order that `Device.bind` lists them each bundle, the arrays, the bytes from one
run's slice to the next, the integers and the scratch offsets.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gpu_walsh.devices.launch import STREAMS_PER_STEP, Launch, Program
from gpu_walsh.devices.signature import Signature, bundle_named, kernels_in
from gpu_walsh.devices.sources import define, source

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
_SHARED_MEMORY = "\nextern __shared__ u64 shared_memory[];\n"

_STEPS = """const i64 *spent = (const i64*){spent} + run, *limit = (const i64*){limit} + run;
    char* frame = scratch;
    scratch += (int){frame_bytes};
    if (*spent >= *limit) return;
    {fetch}
    ROLLED for (int step = 0; step < (int){steps}; step++, a3 += {streams}) {{
        barrier();
        if (*spent >= *limit) return;
        {calls};
    }}
    barrier();
    {keep}"""
_SIZES_WORTH_A_VARIANT = ("words", "mask_words", "champion_words", "annular", "memo_size")
"""Integers that are written into a step's code where they are small, since whole branches hang on them."""


class _Slot(NamedTuple):
    """An argument as C++."""

    code: str
    in_frame: bool = False


def _names(signature: Signature) -> list[str]:
    """What each argument is, in their order."""
    own = [p.name for p in signature.arrays] + [f"{p.name} stride" for p in signature.sliced]
    own += signature.integers + [p.name for p in signature.scratch]
    return [name for p in signature.bundles for name in _names(bundle_named(p.ctype))] + own


def _arguments(
    signature: Signature, slots: Iterator[_Slot], stream: str = "a3", once: Callable[[str], str] = str
) -> str:
    """The C++ expressions for a kernel's or a bundle's parameters. `once` is given the reads of unchanging numbers."""
    values = {p.name: f"{p.ctype}{{{_arguments(bundle_named(p.ctype), slots)}}}" for p in signature.bundles}
    in_bundles = sum(len(_names(bundle_named(p.ctype))) for p in signature.bundles)
    slot = {name: next(slots) for name in _names(signature)[in_bundles:]} | {"stream": _Slot(stream)}
    for p in signature.parameters:
        if p.scratch:
            values[p.name] = f"({p.ctype}*)(scratch + (int){slot[p.name].code})"
        elif p.shape:
            address = f"frame + (int){slot[p.name].code}" if slot[p.name].in_frame else f"(char*){slot[p.name].code}"
            if p in signature.sliced and not slot[p.name].in_frame:
                address += f" + run * {slot[f'{p.name} stride'].code}"
            values[p.name] = f"({p.ctype}*)({address})" if p.pointer else f"*({p.ctype}*)({address})"
            if not (p.pointer or slot[p.name].in_frame):
                values[p.name] = once(values[p.name])
        elif p.name in slot:
            values[p.name] = f"({p.ctype}){slot[p.name].code}"
    return ", ".join(values[p.name] for p in signature.parameters)


def _calls(file: str, memos: bool = True) -> Iterator[tuple[str, str, range]]:
    for name, signature in kernels_in(file).items():
        unused = () if memos else ("memo_size",)
        slots = (_Slot("0" if own in unused else f"a{number}") for number, own in enumerate(_names(signature), 4))
        yield name, f"{name}({_arguments(signature, slots)})", range(4 + len(_names(signature)))


def cpu_source(file: str) -> str:
    return source(file) + "".join(
        _CPU.format(name=name, call=call, unpack=", ".join(f"a{i} = arguments[{i}]" for i in slots if i != 3))
        for name, call, slots in _calls(file)
    )


def _cuda_entry(name: str, place: str, call: str, slots: range) -> str:
    parameters = ", ".join(f"i64 a{i}" for i in slots)
    return _CUDA.format(name=name, place=place, scratch=_PLACES[place], call=call, parameters=parameters)


def cuda_source(file: str, place: str) -> str:
    entries = _calls(file, memos=False)  # Only a fused step has any, and their code would cost these many registers.
    return source(file) + _SHARED_MEMORY + "".join(_cuda_entry(name, place, *rest) for name, *rest in entries)  # type: ignore[arg-type]


class StepKernel:
    """One CUDA kernel, `steps`, that takes each run through many steps. Its frame lies at the start of its scratch.

    Sizes and parameters are `values`, not code, so that a sweep over them compiles once.
    """

    def __init__(self, program: Program, place: str) -> None:
        self.values: list[int] = []
        """The arguments that follow the usual four and the number of steps."""
        self._bundles: dict[tuple[int, ...], list[_Slot]] = {}
        self._reads: list[str] = []
        calls = ";\n        barrier();\n        ".join(map(self._call, program.even, program.odd))
        fetch, keep = list(self._reads), []
        for part in program.state:
            own = f"(char*){self._argument(part.address)} + run * {self._argument(part.size)}"
            framed, size = f"frame + (int){self._argument(part.offset)}", self._argument(part.size)
            fetch.append(f"copy_bytes({framed}, {own}, {size});")
            keep += [f"copy_bytes({own}, {framed}, {size});"] if part.changes else []
        fetch += [f"if (lane() == 0) *(u64*)(frame + (int){self._argument(memo)}) = 0;" for memo in program.memos]
        body = _STEPS.format(
            spent=self._argument(program.spent),
            limit=self._argument(program.limit),
            frame_bytes=self._argument(program.frame_bytes),
            steps="a4",
            streams=STREAMS_PER_STEP,
            fetch="\n    ".join(fetch),
            keep="\n    ".join(keep),
            calls=calls,
        )
        files = define(
            "step", "".join(f'#include "{launch.file}.cu"\n' for launch in program.even) + '#include "pack.cuh"\n'
        )
        self.source = source(files) + _SHARED_MEMORY + _cuda_entry("steps", place, body, range(5 + len(self.values)))

    def _argument(self, value: int) -> str:
        self.values.append(value)
        return f"a{4 + len(self.values)}"

    def _once(self, read: str) -> str:
        """Read before the loop, so that the compiler can also work out there what follows from it."""
        self._reads.append(f"const auto fixed{len(self._reads)} = {read};")
        return f"fixed{len(self._reads) - 1}"

    def _slot(self, name: str, even: int, odd: int, in_frame: bool = False) -> _Slot:
        if name in _SIZES_WORTH_A_VARIANT and even <= 2:
            return _Slot(str(even))
        if even == odd:
            return _Slot(self._argument(even), in_frame)
        return _Slot(f"(step & 1 ? (int){self._argument(odd)} : (int){self._argument(even)})", in_frame)

    def _call(self, even: Launch, odd: Launch) -> str:
        signature, slots = kernels_in(even.file)[even.name], list[_Slot]()
        for p in signature.bundles:  # Calls share these.
            names = _names(bundle_named(p.ctype))
            values = tuple(even.values[len(slots) :][: len(names)])
            if values not in self._bundles:
                self._bundles[values] = [self._slot(name, each, each) for name, each in zip(names, values, strict=True)]
            slots += self._bundles[values]
        names = _names(signature)
        unused = {f"{names[place]} stride" for place in even.in_frame}
        for place in range(len(slots), len(names)):
            arguments = names[place], even.values[place], odd.values[place], place in even.in_frame
            slots.append(_Slot("0") if names[place] in unused else self._slot(*arguments))
        return f"{even.name}({_arguments(signature, iter(slots), f'(a3 + {even.stream})', self._once)})"
