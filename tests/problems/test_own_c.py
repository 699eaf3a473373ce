"""A user's C means what C means, and its faults are errors with their line, on either device."""

import math
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import gpu_walsh as gw
from gpu_walsh.algorithms import RHC
from gpu_walsh.problems import c_source

STRINGS = np.array([[0, 0, 0, 0, 0, 0], [1, 0, 1, 1, 0, 1], [1, 1, 1, 1, 1, 1], [0, 1, 1, 0, 0, 1]])


def values(code, device="cpu"):
    return gw.evaluate(gw.Pool.from_source(code, 6), gw.pack(STRINGS)[None], device=device)[0].tolist()


RIGHT = {
    "precedence": (
        "int k = x.ones() + 1; y = 100 * 3 / k * 2 % (k + 4) + (1 << k + 1 >> x[0]) - 7.0 / -k / k;",
        lambda x, k: 300 // k * 2 % (k + 4) + (1 << k + 1 >> x[0]) + 7 / k / k,
    ),
    "compound": (
        "int k = x.ones() + 1, a = 999; a /= k + 1; a %= x[1] ? 50 : 7; a <<= k; a >>= x[2]; y = a; y /= k;",
        lambda x, k: (999 // (k + 1) % (50 if x[1] else 7) << k >> x[2]) / k,
    ),
    "declarations": (
        "const int N = 12, K = 2, M = N / K; static double w[M] = {1, 2, 4, 8, 16, 32}, v[2][M] = {{}, {3}};\n"
        "int a[2], b[M], total; for (int i = 0; i < M; i++) b[i] = x[i], total += b[i] * w[i];\n"
        "a[0] = 1; y = total + v[a[0]][x[1]] + sizeof w / sizeof(w[0]);",
        lambda x, k: x @ 2 ** np.arange(6) + 3 * (1 - x[1]) + 6,
    ),
    "loops": (
        "int i = 0; do y += x[i]; while (++i < n);\nwhile (i--) if (x[i]) continue; else y += 10;\n"
        "if (n < 3) for (;;) {} else y += 100;\nint w[] = {1, 2}; for (int each : w) y += each;\n"
        "i = 0; again: if (++i < 4) goto again; else y += i;",
        lambda x, k: k - 1 + 10 * (7 - k) + 107,
    ),
    "lambdas, structs and macros": (
        "#define AT(i) x[(i) % n] /* on a ring */\n#define words 3\n"
        "struct Item { int w[2]; int half(int d) { return w[1] / d; } } items[2] = {{{1, 8}}, {{3, 4}}};\n"
        "auto sum = [](int m) { int s = 0; for (int i = 0; i <= m; i++) s += i; return s; };\n"
        "auto bit = [x](int i) { return x[i]; }; auto share = [=](int i) { return 12 / (1 + x[i]); };\n"
        "const int* p = items[1].w + 1;\n"
        "return AT(8) + items[x[0]].w[1] + items[0].half(2) + sum(x.ones()) + bit(words) + share(1) + p[-1];",
        lambda x, k: x[2] + (8, 4)[x[0]] + 4 + k * (k - 1) // 2 + x[3] + 12 // (1 + x[1]) + 3,
    ),
    "jumps, ends and statics": (
        "static const int k = x[0] + x[1]; static int w[3] = {1, 5}; int s[n];\n"
        "for (const int* p = w; p != &w[3]; p++) y += *p;\nfor (int i = 0; i < n; i++) s[i] = x[i];\n"
        "switch (x[2]) { case 0: int j; j = 2; y += j; break; case 1: y += 7; }\n"
        "if (x[3]) goto end; int late; y += late + 100; end: y += k + (1 & s[5]);",
        lambda x, k: 6 + (2, 7)[x[2]] + 100 * (1 - x[3]) + x[0] + x[1] + x[5],
    ),
}
WRONG = {
    "for (int i = 0; i < 2; i++)\ni = 0; y = 1;": "line 1.*does not end",
    "for (int i = 0; i < 2; i++) if (n < 0) {} else i--; y = 1;": "line 1.*does not end",
    "int w[2] = {};\ny = 1 & w[2 + x[0] * 0];": "line 2.*outside its array",
    "y = 1;\ny = 10 / x.ones();": "line 2.*divides by zero",
    "y = 1.0 / x.ones();": "line 1.*divides by zero",
    "int a = 5;\n\na %= x[0]; y = a;": "line 3.*divides by zero",
    "int i = 0;\nwhile (!x[i]) i++;\ny = i;": "line 2.*past the string",
    "y = x[x[0] - 1];": "line 1.*past the string",
    "double w[] = {1, 2, 3};\nfor (int i = 0; i < n; i++) y += w[i] * x[i];": "line 2.*outside its array",
    "int w[2][3] = {};\nw[0][x.ones()] = 1; y = w[1][0];": "line 2.*outside its array",
    "y = 1 << 10 * x.ones();": "line 1.*shifts",
    "y = 0;\nwhile (true) {}": "line 2.*does not end",
    "y = 0;\nagain: goto again;": "line 2.*does not end",
    "y = sqrt(x[0] - 1);": "NaN",
}


@pytest.fixture(params=["cpu", "cuda"])
def device(request, monkeypatch):
    monkeypatch.setattr(c_source, "MOST_LAPS", 2**20)
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.mark.slow
@pytest.mark.parametrize("name", RIGHT)
def test_the_checks_change_no_value(device, name):
    code, definition = RIGHT[name]
    assert values(code, device) == pytest.approx([definition(x, int(x.sum()) + 1) for x in STRINGS], rel=1e-15)


@pytest.mark.slow
@pytest.mark.parametrize("code", WRONG)
def test_a_fault_is_an_error_with_its_line(device, code):
    with pytest.raises(gw.InputError, match=WRONG[code]):
        values(code, device)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("y = 1;\ny = x[1]; // a\\", "line 2.*backslash"),
        ("y = 1; /* a", "line 1.*never closed"),
        ("y = 1; }\ndouble other() { return 1;", "line 1.*closes nothing"),
        ("if (x[0]) {\ny = 1;", "line 1.*never closed"),
        ("#include <math.h>\ny = 1;", "line 1.*include"),
        ("static int calls = 0;\ny = calls++;", "your source:2.*(read-only|const)"),
        ("int* volatile p = 0; y = *p;", "crashed"),
        ("volatile double a[30000000]; a[x.ones()] = 1; y = a[1];", "crashed"),
        ("int least = -2147483647 - 1; volatile int d = -1; y = least / d;", "crashed"),
        (
            "auto deep = [](auto& self, int k) -> double { return sqrt(self(self, k + 1)); }; y = deep(deep, 0);",
            "crash",
        ),
    ],
)
def test_nothing_kills_python(code, message):
    with pytest.raises(gw.InputError, match=message):
        gw.run(RHC(), gw.Pool.from_source(code, 4), 100, repeats=30)


@pytest.mark.slow
def test_arrays_of_the_strings_length_and_pointers_are_checked_on_the_cpu():
    assert values("int a[n][n]; a[1][n - 1] = x[0]; y = a[1][5];") == [0, 1, 1, 0]
    assert values("int w[2] = {[0] = 1, [1] = 5}; y = w[x[0]];") == [1, 5, 5, 1]
    for code in ("int a[n]; y = a[x.ones()] = 1;", "int w[] = {1, 2, 3}, *p = w; y = p[x.ones()];"):
        with pytest.raises(gw.InputError, match="outside its array"):
            values(code)


def test_a_fault_deep_in_a_run_is_reported_and_leaves_the_pool_usable():
    pool = gw.Pool.from_source("y = x.ones();\ny += 1 / (y - n);", 60, maximize=True)
    for _ in range(2):
        with pytest.raises(gw.InputError, match="line 2"):
            gw.run(RHC(), pool, 10_000, repeats=64, batch=4)
        assert gw.evaluate(pool, [[0]]) == -1 / 60


@pytest.mark.slow
@pytest.mark.parametrize("slow", ["true", "x.ones() > 50"])
def test_ctrl_c_ends_a_script_whose_c_is_slow(tmp_path, slow):
    code = f"y = x.ones(); if ({slow}) for (i64 i = 0; i < 8000000000; i++) y += sqrt(i + y);"
    script = f"""
import gpu_walsh as gw
from gpu_walsh.algorithms import RHC
pool = gw.Pool.from_source({code!r}, 60, maximize=True)
gw.evaluate(pool, gw.pack([[[0] * 60]])[:, :0]), gw.run(RHC(), gw.problems.OneMax().pool(1))
print(flush=True)
gw.run(RHC(), pool, 10**6, repeats=40)
"""
    process = subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    try:
        process.stdout.readline()
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
    finally:
        process.kill()


def test_the_functions_of_math():
    names = ["expm1", "log10", "log1p", "atan", "erf"]
    source = " + ".join(f"{name}(x.ones())" for name in names) + " + atan2(1, x.ones()) + hypot(3, x.ones())"
    expected = sum(getattr(math, name)(2) for name in names) + math.atan2(1, 2) + math.hypot(3, 2)
    pool = gw.Pool.from_source(f"y = x.ones() ? {source} : 0;", 4)
    assert gw.evaluate(pool, gw.pack(np.array([[[1, 0, 1, 0]]]))).item() == pytest.approx(expected)
