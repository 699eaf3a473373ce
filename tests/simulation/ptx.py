"""One entry of a PTX module, as the instructions that execute.cpp runs."""

import re
import struct
from pathlib import Path

_HEADER = Path(__file__).with_name("machine.h").read_text()
OPS, SPACES, SPECIALS = (
    {
        name: number
        for number, name in enumerate(re.findall(r"\w+", re.search(rf"enum {enum}\b.*?{{(.*?)}}", _HEADER, re.S)[1]))
    }
    for enum in ("Op", "Space", "Special")
)
INSTRUCTION = struct.Struct("BcBcBBBB8i")

_NAMED = {"%tid.x": "THREAD", "%ntid.x": "THREADS", "%ctaid.x": "BLOCK", "%nctaid.x": "BLOCKS"}
_ROUNDINGS = ["", "rni", "rzi", "rmi", "rpi"]
_OUTCOMES = {
    "lt": 1,
    "lo": 1,
    "eq": 2,
    "le": 3,
    "ls": 3,
    "gt": 4,
    "hi": 4,
    "ne": 5,
    "ge": 6,
    "hs": 6,
    "num": 7,
    "nan": 8,
}
_TABLE = re.compile(r"^\.(?:global|const) .*\.b8 (\S+)\[(\d+)\](?: = {(.*)})?;", re.M)
_GARBAGE = 0xDEADBEEFDEADBEEF


def _type(name):
    return {"f": b"f", "s": b"s"}.get(name[0], b"u"), 1 if name == "pred" else int(re.sub(r"\D", "", name) or 32)


def cost(parts):
    """In warp instructions: moves are free, and 64-bit integers take two or more."""
    kind, bits = _type(parts[-1])
    if parts[0] in ("mov", "cvta") or "param" in parts or (parts[0] == "cvt" and "f64" not in parts):
        return 0
    if parts[0] in ("div", "rem", "rcp", "sqrt"):
        return 20
    if parts[0] == "mul" and parts[-1] == "s64":
        return 3
    return 2 if bits == 64 and kind != b"f" and parts[0] not in ("ld", "st") else 1


class Entry:
    def __init__(self, module, name, upload):
        """`upload` puts bytes in the device's memory, and gives their address."""
        head, body = re.search(
            rf"\.entry {name}\((.*?)\)[^{{]*{{\n(.*?)^}}\n(?=\s*(?:\Z|//|\.))", module, re.S | re.M
        ).groups()
        parameters = re.findall(r"\w+_param_\d+", head)
        self.parameter_count, self.static_shared = len(parameters), 0
        self._numbers = {name: SPECIALS[special] for name, special in _NAMED.items()}
        self._numbers |= {name: SPECIALS["PARAMETERS"] + place for place, name in enumerate(parameters)}
        self._numbers |= dict.fromkeys(re.findall(r"\.local .*?\s(\w+)\[\d{1,3}\]", body), SPECIALS["LOCAL"])
        self.registers = [0] * (SPECIALS["PARAMETERS"] + len(parameters))
        for bits, symbol, count in re.findall(r"^\s*\.shared .*?\.\w(\d+) (\w+)(?:\[(\d+)\])?;", body, re.M):
            self._numbers[symbol] = self._register(str(self.static_shared))
            self.static_shared += -(-int(count or 1) * int(bits) // 128) * 16
        for symbol in re.findall(r"\.extern \.shared .*? (\w+)\[", module):
            self._numbers[symbol] = self._register(str(self.static_shared))
        for symbol, size, listed in _TABLE.findall(module):
            if symbol in body:
                contents = bytes(map(int, re.findall(r"\d+", listed))).ljust(int(size), b"\0")
                self._numbers[symbol] = self._register(str(upload(contents)))
        self._rows, self._labels, self._line = [], {}, 0
        body = re.sub(r"^\s*(\.loc\s.*|\$?\w+:)", r"\1;", re.sub(r"//.*", "", body), flags=re.M)
        for statement in [*body.split(";"), "ret"]:
            self._statement(statement.strip().lstrip("{} \n\t"))

    @property
    def code(self):
        return b"".join(INSTRUCTION.pack(*row[:-1], self._labels.get(row[-1], row[-1])) for row in self._rows)

    def _register(self, operand):
        if operand not in self._numbers:
            self._numbers[operand] = len(self.registers)
            if re.fullmatch(r"0[dDfF][0-9A-F]{8,16}", operand):
                self.registers.append(int(operand[2:], 16))
            elif re.match(r"-?\d", operand):
                self.registers.append(int(operand.rstrip("U"), 0) % 2**64)
            else:  # A register starts as garbage. Launches have one dimension.
                self.registers.append(int(operand[1] == "n") if re.match(r"%n?(t|cta)id", operand) else _GARBAGE)
        return self._numbers[operand]

    def _emit(self, op, kind, operands, source="b32", mode=0, offset=0):
        """Only the first instruction that a statement becomes bears its cost."""
        numbers = [each if isinstance(each, int) else self._register(each) for each in [*operands, *"00000"][:5]]
        guard = self._negate, self._register(self._guard)
        self._rows.append(
            (OPS[op], *_type(kind), *_type(source), mode, self._cost, *guard, self._line, *numbers, offset)
        )
        self._cost = 0

    def _statement(self, text):
        if text.startswith(".loc\t") or text.startswith(".loc "):
            self._line = int(text.split()[2]) or self._line
        elif text.endswith(":"):
            self._labels[text[:-1]] = len(self._rows)
        elif text and not text.startswith("."):
            negate, guard, opcode, rest = re.fullmatch(r"(?:@(!?)(\S+)\s+)?(\S+)\s*(.*)", text, re.S).groups()
            parts = opcode.split(".")
            self._negate, self._guard, self._cost = int(bool(negate)), guard or "1", cost(parts)
            translate = getattr(self, f"_{parts[0]}", self._arithmetic)
            translate(parts, re.findall(r"\{[^}]*\}|[^,\s]+", rest))

    def _arithmetic(self, parts, operands):
        op = f"MUL_{parts[1]}" if parts[1] in ("wide", "hi") else parts[0]
        if op.upper() not in OPS or {"cc", "sat", "clamp"} & set(parts):
            raise NotImplementedError(".".join(parts))
        self._emit(op.upper(), parts[-1], operands, mode=int("shiftamt" in parts))

    def _shf(self, parts, operands):
        self._arithmetic([f"shf_{parts[1]}", *parts[2:]], operands)

    def _memory(self, op, parts, results, address, values):
        spaces = {"param": "PRIVATE", "local": "PRIVATE", "shared": "SHARED", "nc": "READ_ONLY"}
        space = SPACES[next((spaces[part] for part in parts if part in spaces), "GLOBAL")]
        base, _, offset = address.strip("[]").partition("+")
        self._emit("MOV", "b64", ["address", base])  # A load may overwrite its own base.
        for place, (result, value) in enumerate(zip(results, values, strict=False)):
            at = int(offset or 0) + place * _type(parts[-1])[1] // 8
            self._emit(op, parts[-1], [result, "address", value], mode=space, offset=at)

    def _ld(self, parts, operands):
        self._memory("LD", parts, re.findall(r"[^,\s{}]+", operands[0]), operands[1], ["0"] * 8)

    def _st(self, parts, operands):
        self._memory("ST", parts, ["unused"] * 8, operands[0], re.findall(r"[^,\s{}]+", operands[1]))

    def _atom(self, parts, operands):
        self._memory(f"ATOM_{parts[-2].upper()}", parts, operands[:1], operands[1], operands[2:])

    def _red(self, parts, operands):
        self._atom(parts, ["unused", *operands])

    def _mov(self, parts, operands):
        results, sources = (re.findall(r"[^,\s{}]+", each) for each in operands)
        bits = _type(parts[-1])[1] // max(len(results), len(sources))
        if len(sources) == 2:
            self._emit("PACK", f"b{bits}", [*results, *sources])
        elif len(results) > 1:
            for place, result in enumerate(results):
                self._emit("UNPACK", f"b{bits}", [result, *sources], offset=place * bits)
        else:
            (source,) = sources
            self._emit("MOV", parts[-1], [*results, source])

    def _cvta(self, parts, operands):
        op = "MOV" if "shared" not in parts else "SUB" if "to" in parts else "ADD"
        self._emit(op, "u64", [*operands, SPECIALS["SHARED_BASE"]])

    def _cvt(self, parts, operands):
        rounding = _ROUNDINGS.index(parts[1]) if parts[1] in _ROUNDINGS else 0
        self._emit("CVT", parts[-2], operands, source=parts[-1], mode=rounding)

    def _setp(self, parts, operands):
        (result, _, _), name = operands, parts[1]
        outcomes = _OUTCOMES.get(name) or _OUTCOMES[name.removesuffix("u")] | _OUTCOMES["nan"]
        self._emit("SETP", parts[-1], [result, *operands[1:]], mode=outcomes)

    def _bra(self, _, operands):
        self._emit("BRA", "b32", [], offset=operands[0])

    def _ret(self, *_):
        self._emit("RET", "b32", [])

    _exit = _ret

    def _bar(self, parts, operands):
        self._emit("BAR_WARP" if "warp" in parts else "BAR_BLOCK", "b32", [*"0000", operands[0]])

    _barrier = _bar

    def _vote(self, parts, operands):
        self._emit(parts[2].upper(), "b32", [*operands[:2], *"00", operands[2]])

    def _shfl(self, parts, operands):
        self._emit(f"SHFL_{parts[2].upper()}", "b32", [operands[0].split("|")[0], *operands[1:]])
