"""A user's C, rewritten so that it checks itself on either device: indices, divisors, shifts and loops.

Only tokens are changed, and each stays on its line. kernels/user.cuh has what the new ones stand for.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import NamedTuple

from gpu_walsh.errors import InputError

MOST_LAPS = 2**33
"""Of all loops, in one evaluation."""
_TOKEN = re.compile(
    r"""(?P<gap>[ \t\r\f\v]+|\\\r?\n|//[^\n]*|/\*.*?\*/)
      | (?P<newline>\n)
      | (?P<text>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
      | (?P<number>\.?\d(?:[eEpP][+-]|[\w.'])*)
      | (?P<name>[^\W\d]\w*)
      | (?P<sign><<=|>>=|<<|>>|->|::|/\*|[-+*/%&|^<>=!]=|&&|.)""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_DEFINING = ("struct", "class", "union", "enum")
_TYPES = {
    *("int", "long", "short", "char", "bool", "float", "double", "signed", "unsigned", "auto", "void", "u8", "i32"),
    *("uint8_t", "int32_t", "uint32_t", "int64_t", "uint64_t", "size_t"),
    *("u32", "i64", "u64", "const", "constexpr", "static", "volatile", "typedef", "using", *_DEFINING),
}
_BEFORE_A_VALUE = ("return", "else", "do", "case", "sizeof", "goto", "and", "or", "not", "xor")
_ARITHMETIC = {"/": "Divide", "%": "Divide", "<<": "Shift", ">>": "Shift"}
_COUNTING = re.compile(
    r"\( int (?P<counter>\w+) = [^;,]+; \1 [^;,|&?=]*< [^;,|&?=]+; (\1 \+ \+|\+ \+ \1) \) (?P<body>.*)"
)
_LAPS_OF_A_NEST = 16
_CONSTANTS = ("INFINITY", "M_PI", "true", "false")
_FORBIDDEN = ("asm", "__asm__", "__asm", "new", "thread_local", "extern")


class Token(NamedTuple):
    kind: str
    text: str
    line: int


def fault_at(line: int, cause: str) -> InputError:
    return InputError(f"The problem's function (your source, line {line}): {cause}")


def tokens_of(code: str) -> Iterator[Token]:
    line = 1
    for match in _TOKEN.finditer(code):
        kind, text = str(match.lastgroup), match[0]
        if text.startswith("//") and text.rstrip().endswith("\\"):
            raise fault_at(line, "this comment ends in a backslash, which would take the next line too. Remove it.")
        if text == "/*":
            raise fault_at(line, "this comment is never closed. Add */.")
        yield Token(kind, text, line)
        line += text.count("\n")


def without_layout(code: str) -> str:
    """The same for two sources that differ only in comments and spaces."""
    return " ".join(token.text for token in tokens_of(code) if token.kind not in ("gap", "newline"))


@dataclass
class _Bracket:
    """An open bracket, and how far the statement within it has got."""

    opener: Token
    holds_statements: bool = False
    is_checked: bool = True
    """A member function of a local type cannot reach the watch, so it stays as it is."""
    ending: str = ""
    """What takes the closing bracket's place."""
    then: str | None = None
    """The array that the closing bracket gives, if this is an index."""
    statement: tuple[str, ...] = ()
    """The names that begin the declaration which is under way."""
    in_value: bool = False
    """Whether that declaration has come to an initial value."""
    unset: tuple[str, ...] = ()
    """Its variables that have none."""


class _Rewriter:
    def __init__(self, code: str) -> None:
        self._tokens = list(tokens_of(code))
        self._open = [_Bracket(Token("sign", "", 0), holds_statements=True)]
        self._before = Token("sign", ";", 0)
        self._array: str | None = None
        """The expression that has just ended, if a [ after it is an index."""
        self._wants_address = False
        """Whether that expression follows a unary &."""
        self._directive: list[str] = []
        self._types = set(_TYPES)
        self.macros: list[str] = []

    def rewritten(self) -> str:
        text = "".join(self._piece(place, token) for place, token in enumerate(self._tokens))
        if len(self._open) > 1:
            opener = self._open[-1].opener
            raise fault_at(opener.line, f"this {opener.text} is never closed.")
        return text

    def _coming(self, place: int) -> Iterator[Token]:
        later = (self._tokens[at] for at in range(place + 1, len(self._tokens)))
        yield from (token for token in later if token.kind not in ("gap", "newline"))
        yield Token("sign", ";", 0)

    def _piece(self, place: int, token: Token) -> str:
        if token.kind == "newline" and self._directive:
            self._directive = []
            self._end_statement(token)
        if token.kind in ("gap", "newline"):
            return token.text
        if token.text == "#" or self._directive:
            self._directive.append(token.text)
            if self._directive[1:] == ["include"]:
                raise fault_at(token.line, "it cannot include files. It has sqrt, exp and the like without them.")
            if self._directive[1:-1] == ["define"]:
                self.macros.append(token.text)
            if len(self._directive) <= 3 or self._directive[1] != "define":
                self._end_statement(token)
                return token.text
        array, self._array = self._array, None
        if token.text == "&" or (array is None and self._before.text != "&"):
            self._wants_address = token.text == "&" and self._before.kind == "sign" and self._before.text not in ")]"
        if token.kind == "name":
            text = self._name(place, token, array)
        elif token.text in _CLOSERS:
            text = self._opening(place, token, array)
        elif token.text in _CLOSERS.values():
            text = self._closing(token)
        else:
            text = self._sign(place, token, array)
        self._before = token
        return text

    def _line(self, token: Token) -> str:
        return "__LINE__" if self._directive else str(token.line)

    def _end_statement(self, token: Token) -> None:
        self._open[-1].statement, self._open[-1].in_value = (), False
        self._before = Token("sign", ";", token.line)

    def _name(self, place: int, token: Token, array: str | None) -> str:
        bracket, before, name = self._open[-1], self._before, token.text
        if name in _FORBIDDEN:
            raise fault_at(token.line, f"it cannot use {name}. Use plain variables and arrays.")
        if before.text in _DEFINING:
            self._types.add(name)
        follows_a_type = before.kind == "name" and before.text not in _BEFORE_A_VALUE
        if not bracket.in_value and (follows_a_type or (name in self._types and before.text in ";{}(")):
            bracket.statement += (before.text, name)
        declared = bracket.statement and not bracket.in_value
        if not (declared or name in self._types or name in _BEFORE_A_VALUE):
            self._array = array and f"{array}{before.text}{name}" if before.text in (".", "->") else name
        if name == "goto" and bracket.is_checked:
            return f"if (!gw_watch.lap({self._line(token)})) {{}} else goto"
        if name == "static" and bracket.is_checked:
            return self._static(place)
        return name

    def _statement(self, place: int) -> list[Token]:
        """What follows, up to the end of the statement or of the block that it opens."""
        found, depth, coming = list[Token](), 0, self._coming(place)
        for token in coming:
            found.append(token)
            depth += (token.text in _CLOSERS) - (token.text in _CLOSERS.values())
            if depth <= 0 and token.text in (";", "}"):
                if (after := next(coming, token)).text not in ("else", ","):
                    break
                found.append(after)
        return found

    def _static(self, place: int) -> str:
        """All threads and strings would share it, so it must not change. One that is worked out is so each time."""
        tokens = self._statement(place)
        words = [self._before.text, *(token.text for token in takewhile(lambda token: token.kind == "name", tokens))]
        values = dropwhile(lambda token: token.text not in ("=", "{", "("), tokens)
        is_worked_out = any(token.kind == "name" and token.text not in _CONSTANTS for token in values)
        kept = [] if is_worked_out and "constexpr" not in words else ["static"]
        return " ".join(kept if {"const", "constexpr"} & set(words) else [*kept, "const"])

    def _lap(self, place: int, line: str) -> str:
        """The check in the loop whose head opens here."""
        words = [token.text for token in self._statement(place - 1)]
        if "for" in words:  # It answers for the loops within it, which may go uncounted.
            return f"gw_watch.lap({line}, {_LAPS_OF_A_NEST})"
        is_plain = not (self._directive or {"while", "goto", *self.macros} & set(words))
        return "gw_watch.counted_lap()" if is_plain and _only_counts(" ".join(words)) else f"gw_watch.lap({line})"

    def _opening(self, place: int, token: Token, array: str | None) -> str:
        outer, before, line = self._open[-1], self._before, self._line(token)
        defines_a_type = token.text == "{" and not outer.in_value and bool(set(outer.statement) & set(_DEFINING))
        bracket = _Bracket(token, is_checked=outer.is_checked and not defines_a_type, ending=_CLOSERS[token.text])
        self._open.append(bracket)
        if not bracket.is_checked:
            return token.text
        if token.text == "{":
            bracket.holds_statements = before.text in (";", "{", "}", ")", ":", "else", "do")
        elif token.text == "(" and before.text == "for":
            bracket.holds_statements, bracket.ending = True, f") if (!{self._lap(place, line)}) break; else "
        elif token.text == "(" and before.text == "while":
            bracket.ending = "))"
            return f"({self._lap(place, line)} && ("
        elif token.text == "[" and array:
            bracket.ending, bracket.then = f"), LENGTH_OF({array}), {line})]", f"{array}[0]"
            return f"[gw_watch.{'up_to_end' if self._wants_address else 'within'}(("
        elif token.text == "[" and before.text in ("=", "(", ",", "return"):  # A lambda, which must see the watch.
            coming = self._coming(place)
            first, second = next(coming).text, next(coming, token).text
            if first == "]":
                return "[&"
            is_a_place = first.isdecimal()  # As in {[0] = 1, [1] = 5}.
            bracket.ending = "]" if is_a_place or (first == "&" and second in ",]") else ", &gw_watch]"
        return token.text

    def _closing(self, token: Token) -> str:
        if _CLOSERS.get(self._open[-1].opener.text) != token.text:
            raise fault_at(token.line, f"this {token.text} closes nothing.")
        bracket = self._open.pop()
        self._array = bracket.then
        return bracket.ending

    def _sign(self, place: int, token: Token, array: str | None) -> str:
        bracket, sign = self._open[-1], token.text
        if sign in (".", "->"):
            self._array = array
        elif sign in ("=", ":") and bracket.statement:
            bracket.in_value = True
        elif sign in (",", ";"):
            return self._separator(token)
        elif sign.removesuffix("=") in _ARITHMETIC and bracket.is_checked:
            operation, coming = _ARITHMETIC[sign.removesuffix("=")], self._coming(place)
            if not _is_harmless(sign, next(coming).text, next(coming, token).text):
                check = f"{operation}(&gw_watch, {self._line(token)})"
                return f"{sign} {check} {'=' if sign.endswith('=') else sign} "
        return sign

    def _separator(self, token: Token) -> str:
        """A variable that is given no value starts at 0, and not with whatever each device has left there."""
        bracket = self._open[-1]
        is_variable = bracket.statement and not {"typedef", "using", *_DEFINING} & set(bracket.statement)
        unset = is_variable and bracket.holds_statements and not bracket.in_value and self._before.kind == "name"
        bracket.in_value = False
        if bracket.opener.text == "(":  # The head of a for.
            text = "{}" * bool(unset) + token.text
        else:  # Afterwards, since no goto or case may pass an initial value.
            bracket.unset += (self._before.text,) * bool(unset)
            text = token.text + "".join(f" {name} = {{}};" for name in bracket.unset) * (token.text == ";")
        if token.text == ";":
            bracket.statement = bracket.unset = ()
        return text


def _only_counts(loop: str) -> bool:
    """Whether an int goes up by one to a bound, and nothing else could set it. Spaces part the loop's tokens."""
    if not (match := _COUNTING.match(loop)):
        return False
    counter, body = match["counter"], match["body"]
    handed_on, stepped = rf"[(,=] {counter} [,);]", rf"(\+ \+|- -|&) {counter}\b"
    return not re.search(rf"{handed_on}|{stepped}|\b{counter} (\S*= |\+ \+|- -)", body)


def _is_harmless(sign: str, operand: str, after: str) -> bool:
    """A plain number that cannot go wrong needs no check."""
    if sign not in ("/", "%") and after not in (")", "]", ";", ",", "}", ":", "&", "|", "^"):
        return False
    if _ARITHMETIC[sign.removesuffix("=")] == "Shift":
        return operand.isdecimal() and int(operand) < 32
    return bool(re.fullmatch(r"[\d.]*[1-9][\d.]*", operand))


def checked_source(code: str, bits: int) -> str:
    """What defines value_of (kernels/formula.cuh)."""
    rewriter = _Rewriter(code)
    return _WHOLE.format(
        bits=bits,
        code=rewriter.rewritten(),
        most_laps=MOST_LAPS,
        ends="".join(f"#undef {name}\n" for name in rewriter.macros),
    )


_WHOLE = """#define MOST_LAPS {most_laps}ull
#define STRING_BITS {bits}
#include "user.cuh"
namespace user {{
INLINE double function(Bits x, u64* gw_faults, int& gw_fault) {{
    Watch gw_watch{{gw_faults, gw_fault}};
    [[maybe_unused]] const int n = STRING_BITS, bits = n;
    double y = 0;
    {{
#line 1 "your source"
{code}
{ends}; return y;
    }}
}}
}}
#line 1 "kernels"
#include "user_entry.cuh"
"""
