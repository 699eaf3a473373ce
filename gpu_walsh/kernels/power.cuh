// x to the power y, with the same bits on both devices. It is worked out to about 60 bits and rounded once, so a
// result that a double holds exactly comes out exactly.
#pragma once
#include "lanes.cuh"

// A sum of two doubles, of which the second is what the first has lost to rounding.
struct Wide {
    double high, low;
};

INLINE Wide exact_sum(double a, double b) {
    double sum = a + b, part = sum - a;
    return {sum, (a - (sum - part)) + (b - part)};
}

INLINE Wide operator+(Wide a, Wide b) {
    Wide sum = exact_sum(a.high, b.high);
    return exact_sum(sum.high, sum.low + (a.low + b.low));
}

INLINE Wide operator*(Wide a, Wide b) {
    double high = a.high * b.high;
    return exact_sum(high, MATH(fma)(a.high, b.high, -high) + (a.high * b.low + a.low * b.high));
}

INLINE Wide times_ln2(double factor) { return Wide{factor, 0} * Wide{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}; }

// With x = m · 2^k and m from √½ to √2, ln m = 2 (s + s³/3 + s⁵/5 + …), where s = (m − 1) / (m + 1).
INLINE Wide wide_log(double x) {
    bool tiny = x < 0x1p-1000;
    i64 bits = same_bits<i64>(tiny ? x * 0x1p100 : x), twos = (bits - same_bits<i64>(0x1.6a09e667f3bcdp-1)) >> 52;
    double m = same_bits<double>(bits - (i64)((u64)twos << 52));
    Wide divisor = exact_sum(m, 1);
    double first = (m - 1) / divisor.high;
    Wide s{first, (MATH(fma)(-first, divisor.high, m - 1) - first * divisor.low) / divisor.high}, square = s * s;
    double tail = 0;
    unrolled<13>([&](int k) { tail = tail * square.high + 2.0 / (31 - 2 * k); });
    Wide series = Wide{tail, 0} * square + Wide{0.4, -0x1.999999999999ap-56};
    series = series * square + Wide{2.0 / 3, 0x1.5555555555555p-55};
    return times_ln2(twos - (tiny ? 100 : 0)) + (series * square + Wide{2, 0}) * s;
}

INLINE double two_to_the(i64 whole) { return same_bits<double>((whole + 1023) << 52); }

// For exponents within ±800.
INLINE double wide_exp(Wide exponent) {
    double twos = MATH(rint)(exponent.high * 0x1.71547652b82fep0), tail = 1;
    Wide rest = exponent + times_ln2(-twos);
    unrolled<13>([&](int k) { tail = 1 + tail * rest.high * (1.0 / (16 - k)); });
    Wide series = ((Wide{tail / 6, 0} * rest + Wide{0.5, 0}) * rest + Wide{1, 0}) * rest + Wide{1, 0};
    return series.high * two_to_the((i64)twos / 2) * two_to_the((i64)twos - (i64)twos / 2);
}

INLINE double real_power(double x, double y) {
    const double infinity = same_bits<double>(2047ll << 52), size = MATH(fabs)(x);
    if (y == 2) return x * x;
    if (y == 0 || x == 1) return 1;
    if (x != x || y != y) return x + y;
    bool whole = MATH(rint)(y) == y, odd = whole && MATH(rint)(y / 2) != y / 2;
    if (x < 0 && size < infinity && !whole) return same_bits<double>(4095ll << 51);
    double result = size == 1 ? 1 : (size > 1) == (y > 0) ? infinity : 0;  // For what is out of range.
    if (size != 1 && size > 0 && size < infinity) {
        Wide logarithm = wide_log(size);
        if (MATH(fabs)(logarithm.high * y) < 800) result = wide_exp(logarithm * Wide{y, 0});
    }
    return odd && same_bits<i64>(x) < 0 ? -result : result;
}

// It wraps round, as NumPy's does. A negative exponent is refused elsewhere.
INLINE u64 whole_power(u64 base, u64 exponent) {
    u64 result = 1;
    ROLLED for (; exponent; exponent >>= 1, base *= base) result *= exponent & 1 ? base : 1;
    return result;
}
