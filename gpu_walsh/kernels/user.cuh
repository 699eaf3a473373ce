// What the C of Pool.from_source can use.
#pragma once
#include "formula.cuh"

namespace user {

// Reading past either end gives 0, and is noted.
struct Checked {
    String string;
    bool& strayed;

    INLINE int operator[](i64 i) const {
        bool inside = (u64)i < (u64)string.bits;
        strayed |= !inside;
        return string[inside ? i : 0] & inside;
    }
    INLINE int ones() const { return string.ones(); }
    INLINE int leading_ones() const { return string.leading_ones(); }
};

#ifndef INFINITY
#define INFINITY same_bits<double>(INFINITE)
#endif
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif

template <class T> INLINE T abs(T a) { return a < 0 ? -a : a; }
template <class A, class B> INLINE auto min(A a, B b) -> decltype(a + b) { return b < a ? b : a; }
template <class A, class B> INLINE auto max(A a, B b) -> decltype(a + b) { return a < b ? b : a; }

#ifdef __CUDACC__
#define GLOBAL(name) ::name
#else
#define GLOBAL MATH
#endif

// These take integers too.
#define ONE(name) INLINE double name(double a) { return GLOBAL(name)(a); }
#define TWO(name) INLINE double name(double a, double b) { return GLOBAL(name)(a, b); }
ONE(fabs) ONE(sqrt) ONE(floor) ONE(ceil) ONE(rint) ONE(round) TWO(fmin) TWO(fmax) TWO(fmod)
ONE(exp) ONE(log) ONE(log2) ONE(sin) ONE(cos) ONE(tan) ONE(tanh) TWO(pow)

}
