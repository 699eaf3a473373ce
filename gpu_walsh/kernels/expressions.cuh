// What generated kernels call, where C++ would not do as NumPy does.
#pragma once
#include "power.cuh"

INLINE i64 truncated(double x) { return x >= -0x1p63 && x < 0x1p63 ? (i64)x : (i64)(1ull << 63); }

// NaN prevails. Two plain choices become vector code, where one on two conditions would not.
template <class T> INLINE T minimum(T a, T b) { T least = a < b ? a : b; return a != a ? a : least; }
template <class T> INLINE T maximum(T a, T b) { T most = a > b ? a : b; return a != a ? a : most; }

template <class T> INLINE T shift_left(T a, T b) { return (u64)b < 8 * sizeof(T) ? (T)((u64)a << b) : 0; }
template <class T> INLINE T shift_right(T a, T b) { return (u64)b < 8 * sizeof(T) ? a >> b : (T)-1 > 0 ? 0 : a >> (8 * sizeof(T) - 1); }

template <class T> INLINE bool is_negative(T a) { return (T)-1 < 1 && a < 1 && a != 0; }
template <class T> INLINE T magnitude(T a) { return is_negative(a) ? (T)(0 - (u64)a) : a; }
INLINE double magnitude(double a) { return MATH(fabs)(a); }

template <class T> INLINE T floor_quotient(T a, T b) {
    if (b == 0 || (is_negative(b) && b == (T)-1)) return (u64)a * b;
    return a / b - (a % b != 0 && is_negative(a) != is_negative(b));
}
template <class T> INLINE T floor_remainder(T a, T b) { return b == 0 ? 0 : (u64)a - (u64)floor_quotient(a, b) * b; }

// A negative index counts from the end. One out of range is refused when the step has ended, and reads no further.
INLINE int place_within(i64 index, int length) { return lesser(greater(index < 0 ? index + length : index, 0ll), length - 1ll); }

// Up to 128 terms, in NumPy's order.
template <class Term> INLINE double sum_block(int first, int count, Term term) {
    double sum = 0, sums[8];
    int i = 0;
    if (count >= 8) {
        unrolled<8>([&](int k) { sums[k] = term(first + k); });
        for (i = 8; i + 8 <= count; i += 8) unrolled<8>([&](int k) { sums[k] += term(first + i + k); });
        sum = ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
    }
    for (; i < count; i++) sum += term(first + i);
    return sum;
}

// NumPy halves a longer sum until its parts are such blocks. `waiting` holds a left half's sum for each depth.
template <int DEPTH, class Term> INLINE double pairwise_sum(int count, Term term) {
    double waiting[DEPTH];
    for (int done = 0;;) {
        int first = 0, length = count, depth = 0;
        u32 rights = 0;
        for (; length > 128; depth++) {
            int half = length / 2 & ~7, right = done >= first + half;
            rights |= right << depth;
            first += right ? half : 0;
            length = right ? length - half : half;
        }
        double sum = sum_block(first, length, term);
        done += length;
        bool stored = false;
        unrolled<DEPTH>([&](int k) {
            if (int level = DEPTH - 1 - k; level < depth && !stored) {
                if (rights >> level & 1) sum = waiting[level] + sum;
                else waiting[level] = sum, stored = true;
            }
        });
        if (!stored) return sum;
    }
}
