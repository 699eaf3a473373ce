"""Every function of batch.xp gives NumPy's answer: fused and unfused, on both devices."""

from decimal import Decimal, getcontext

import numpy as np
import pytest
from helpers import make_batch

from gpu_walsh import operators as ops
from gpu_walsh.engine.stepper import Stepper

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "error::gpu_walsh.errors.Notice")

REALS = np.array([0, 1, -1, 2, -3, 0.5, -2.5, 7.25, 0.1, 1e-310, 1e300, -1e19, np.inf, -np.inf, np.nan])
WHOLES = np.array([0, 1, -1, 2, -3, 5, 7, 63, 64, -64, 1000, 2**53 + 1, 2**62, -(2**63), 2**63 - 1])
MANY = np.random.default_rng(0).normal(size=(15, 300)) * 10.0 ** np.arange(-7, 8)[:, None]
_PAIRS = [np.meshgrid(each, each) for each in (REALS, WHOLES, WHOLES.astype(np.uint64))]
ARRAYS = {
    name: array
    for names, pair in zip(("ab", "ij", "uv"), _PAIRS, strict=True)
    for name, array in zip(names, pair, strict=True)
}
ARRAYS |= {"p": ARRAYS["i"] % 2 == 0, "q": ARRAYS["j"] % 3 == 0, "m": MANY}

FUSABLE = [
    *(
        f"{x} {sign} {y}"
        for x, y in ("ab", "ij", "uv", "ai", "ip", "a2", "2i")
        for sign in ("+", "-", "*", "/", "<", "==")
    ),
    *(f"{x} {sign} {y}" for x, y in ("ij", "uv", "i3") for sign in ("//", "%", "&", "^", "<<", ">>")),
    *(f"xp.{name}({x})" for name in ("abs", "floor", "ceil", "rint", "sqrt", "square", "negative") for x in "ai"),
    *(f"xp.{name}({x}, {y})" for name in ("minimum", "maximum", "logical_and") for x, y in ("ab", "ij", "ai", "pq")),
    *(f"{x}.{name}(axis=1)" for name in ("sum", "min", "max", "argmin", "argmax", "any", "all") for x in "bjpm"),
    *("p + q", "p * q", "~p", "~i", "abs(p)", "a ** 2", "i ** 2", "a.round()", "a.clip(-1, 2)", "xp.clip(i, 0.5, 9)"),
    *("a.astype(int)", "i.astype(float)", "u.astype(float)", "a.astype(bool)", "i.astype(np.uint64)", "xp.isnan(a)"),
    *("m.mean(axis=1)", "p.mean(axis=1)", "m[:, ::-1].sum(axis=1)", "xp.stack([m, m], axis=2).sum(axis=1)"),
    *("xp.where(p, a, 1)", "xp.where(a, i, 0.5)", "xp.repeat(i, 2, axis=1)", "xp.full_like(i, 2.7)"),
    *("xp.take_along_axis(a, i % 15 - 15, axis=1)", "xp.concatenate([i, a, p], axis=1)", "i + xp.arange(14, -1, -1)"),
    *("xp.power(i, j & 127)", "xp.power(u, v)", "xp.power(2, i & 63)", "xp.power(i, 0)", "xp.power(p, 3)"),
]
ONLY_UNFUSED = [
    *("a % b", "a // b", "a % 0.3", "7 % a", "m ** 0.3", "2.0 ** a", "i < u", "xp.tanh(m)", "np.sin(m)", "xp.log2(a)"),
    *("m.std(axis=1)", "m.cumsum(axis=1)", "xp.median(m, axis=1)", "m @ m[0]", "xp.linalg.norm(m, axis=1)", "m.sum()"),
    *("xp.sort(a, axis=1)", "xp.add.reduce(m, axis=1)", "xp.asarray(a, dtype=int)", "a.astype('int32')", "a.round(1)"),
    *("a.astype(np.float32) / 3", "xp.sign(a)", "a[p]", "a[:, [1, -2]]", "xp.roll(i, 2, axis=1)", "p.sum() + i.max()"),
]


def same(found, expected):
    return found.dtype == expected.dtype and np.array_equal(found, expected, equal_nan=True)


def on_host(array):
    return np.asarray(array.get() if hasattr(array, "get") else array)


def worked_out(expression, xp, arrays):
    return eval(expression, {"xp": xp, "np": np, **arrays})


class Computes:
    def __init__(self, expressions):
        self.expressions = expressions

    def results(self, batch, arrays):
        return arrays, [worked_out(each, batch.xp, arrays) for each in self.expressions]

    @ops.fused
    def step(self, batch, state):
        ops.evaluate(batch, ops.uniform(batch, 1))
        return self.results(batch, state[0])


@pytest.fixture(params=["cpu", "cuda"])
def batch(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return make_batch(15, 8, device=request.param)


def results(batch, expressions, fused, arrays=ARRAYS):
    algorithm = Computes(expressions)
    state = algorithm.results(batch, {name: batch.xp.asarray(array) for name, array in arrays.items()})
    if fused:
        stepper = Stepper(algorithm, batch)
        state = stepper.advance((state[0], [batch.xp.zeros_like(each) for each in state[1]]), 2)
        assert stepper.fused
    return [on_host(each) for each in state[1]]


def differing(expressions, found):
    expected = [np.asarray(worked_out(each, np, ARRAYS)) for each in expressions]
    return [each for each, *both in zip(expressions, found, expected, strict=True) if not same(*both)]


@pytest.mark.slow
def test_an_unfused_step(batch):
    assert differing(FUSABLE + ONLY_UNFUSED, results(batch, FUSABLE + ONLY_UNFUSED, fused=False)) == []


@pytest.mark.slow
@pytest.mark.parametrize("part", range(6))
def test_a_fused_step(batch, part):
    assert differing(FUSABLE[part::6], results(batch, FUSABLE[part::6], fused=True)) == []


def test_sums_and_sorts_do_not_follow_the_layout(batch):
    xp, order = batch.xp, np.random.default_rng(1).permutation(300)
    total = xp.asarray(MANY)[:, xp.asarray(order)].sum(axis=1)
    assert on_host(total).tolist() == [row[order].sum() for row in MANY]
    assert same(on_host(xp.argsort(xp.asarray(MANY > 0) * 1, axis=1)), np.argsort(MANY > 0, axis=1, kind="stable"))


def test_changes_in_place_reach_the_array_and_its_views(batch):
    def changed(xp):
        whole = xp.asarray(MANY.copy())
        part = whole[:, :5]
        part %= 0.3
        part += 1
        whole[xp.asarray([1, 1, 2]), xp.asarray([7, 7, 8])] = xp.asarray([1.0, 2.0, 3.0])
        whole[:, 9] = 4
        xp.tanh(whole[:, 10:20], out=whole[:, 20:30])
        xp.put_along_axis(whole, xp.full((15, 1), 40), 5.0, axis=1)
        whole[:, 50:60].sort(axis=1)
        return on_host(whole)

    assert same(changed(batch.xp), changed(np))


@pytest.mark.parametrize("stray", ["a[:, i]", "a[i[0]]", "xp.take_along_axis(a, i, axis=1)", "a[0, [15]]", "a.take(i)"])
def test_an_index_out_of_range_is_an_error(batch, stray):
    with pytest.raises(IndexError, match="out of bounds"):
        results(batch, [stray], fused=False)


@pytest.mark.slow
@pytest.mark.parametrize("fused", [False, True])
def test_power_exp_and_log_in_special_and_exact_cases(batch, fused):
    expressions = ["xp.power(a, b)", "xp.power(a, -1)", "xp.power(a, 3)", "xp.exp(a)", "xp.log(a)", "xp.log(i)"]
    for each, found in zip(expressions, results(batch, expressions, fused), strict=True):
        np.testing.assert_allclose(found, worked_out(each, np, ARRAYS), rtol=5e-16, err_msg=each)
    whole = np.arange(-7, 8)[:, None] + np.zeros(19, int)
    exact = [
        "xp.power(k * 1.0, xp.arange(19))",
        "xp.power(2.0, k * 150)",
        "xp.power(k * k, 0.5)",
        "xp.power(k * k, 1.5)",
    ]
    found = results(batch, [*exact, "xp.exp(k * 0)", "xp.log(k * 0 + 1)"], fused, {"k": whole})
    expected = [whole ** np.arange(19), np.ldexp(1.0, 150 * whole), abs(whole), abs(whole) ** 3, 1, 0]
    assert [(ours == theirs).all() for ours, theirs in zip(found, expected, strict=True)] == [True] * 6


@pytest.mark.slow
def test_power_is_within_one_unit_of_the_last_place_and_alike_everywhere(batch):
    rng, getcontext().prec = np.random.default_rng(0), 50
    bases = np.exp(rng.uniform(-1, 1, (15, 60)) * 10.0 ** rng.integers(-9, 3, (15, 60)))
    arrays = {"x": bases, "y": rng.uniform(-700, 700, (15, 60)) / np.log(bases)}
    (found,), (fused,) = (results(batch, ["xp.power(x, y)"], each, arrays) for each in (False, True))
    errors = [
        abs(Decimal(own) - Decimal(x) ** Decimal(y)) / Decimal(np.spacing(own))
        for own, x, y in zip(found.ravel(), bases.ravel(), arrays["y"].ravel(), strict=True)
    ]
    assert max(errors) < 0.55 and same(found, fused)


def test_log_takes_out_and_where():
    xp, shares = make_batch(1, 8).xp, np.array([[0, 0.5, 1]])
    assert xp.log(shares, out=np.full((1, 3), 7.0), where=shares > 0).tolist() == [[7, np.log(0.5), 0]]
