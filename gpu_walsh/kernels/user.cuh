// What the C of Pool.from_source can use, and the checks that problems/c_source.py writes into it.
#pragma once
#include "formula.cuh"

namespace user {

// A fault is its line times FAULTS, plus its kind. engine/formulas.py has their words.
enum Fault { NO_FAULT, STRAYED, DIVIDED, SHIFTED, ENDLESS, NO_NUMBER, CRASHED, HALTED, FAULTS };

INLINE bool is_halted(const u64* faults) { return LANES == 1 && *(const volatile u64*)faults; }

#ifdef __CUDACC__
// After a fault the function goes on with harmless values, but its loops end.
INLINE void note_fault(u64*, int& fault, int code) { fault = fault ? fault : code; }
#else
[[noreturn]] __attribute__((cold, noinline)) static void leave(u64* faults, int code);
INLINE void note_fault(u64* faults, int&, int code) { leave(faults, code); }
#endif

struct Watch {
    u64* faults;
    int& fault;
    u64 laps = 0;

    INLINE void note(int line, Fault kind) { note_fault(faults, fault, line * FAULTS + kind); }

    INLINE bool lap(int line, int count = 1) {
        if (__builtin_expect((laps += count) >= MOST_LAPS, 0)) note(line, ENDLESS);
        if (__builtin_expect(is_halted(faults), 0)) note(0, HALTED);
        return !fault;
    }

    // For a loop that only counts. It must end, so the CPU leaves it alone, and can take several laps at a time.
    INLINE bool counted_lap() { return LANES == 1 || !fault; }

    // A length below 0 is that of a pointer, which may also reach backwards.
    INLINE i64 within(i64 index, i64 length, int line) {
        if (length < 0 ? index < ~length : (u64)index < (u64)length) return index;
        return note(line, STRAYED), 0;
    }

    // For an address, which may be that of the array's end.
    INLINE i64 up_to_end(i64 index, i64 length, int line) { return within(index, length + (length < 0 ? -1 : 1), line); }
};

struct Bits {
    String string;
    u64* faults;
    int& fault;

    INLINE int operator[](i64 i) const {
        if ((u64)i < STRING_BITS) return string[i];
        return note_fault(faults, fault, STRAYED), 0;
    }
    INLINE int ones() const { return string.ones(); }
    INLINE int leading_ones() const { return string.leading_ones(); }
};

// For use in sizeof. It tells a pointer from an array, of fixed length or not.
template <class T> char pointer_or_array(T* const volatile&);
int pointer_or_array(...);

// A compiler for the CPU often knows how much follows a pointer.
INLINE i64 length_of(Bits, bool, u64, u64) { return STRING_BITS; }
INLINE i64 length_of([[maybe_unused]] const volatile void* first, bool is_pointer, u64 size, u64 item) {
#ifdef __CUDACC__
    return is_pointer ? ~(1ll << 62) : (i64)(size / item);
#else
    return is_pointer ? ~(i64)lesser<u64>(__builtin_object_size((const void*)first, 0) / item, 1ll << 62) : size / item;
#endif
}
#define LENGTH_OF(array) length_of(array, sizeof(pointer_or_array(array)) == 1, sizeof(array), sizeof(array[0]))

// a / b becomes a / Divide(…) / b, and a /= b becomes a /= Divide(…) = b. Both group as they did before.
template <class Check, class T> struct Operand {
    Check check;
    T value;
};

template <Fault KIND> struct Check {
    Watch* watch;
    int line;

    INLINE constexpr Check(Watch* watch, int line) : watch(watch), line(line) {}
    template <class T> INLINE constexpr Operand<Check, T> operator=(T value) const { return {*this, value}; }
};
using Divide = Check<DIVIDED>;
using Shift = Check<SHIFTED>;

#define CHECKED(Kind, SIGN, ASSIGN, FAULT, allowed)                                                        \
    template <class A> INLINE constexpr Operand<Kind, A> operator SIGN(A a, Kind check) { return {check, a}; } \
    template <class A, class B> INLINE constexpr auto operator SIGN(Operand<Kind, A> left, B b) {          \
        if (allowed) return left.value SIGN b;                                                             \
        return left.check.watch->note(left.check.line, FAULT), decltype(left.value SIGN b)();              \
    }                                                                                                      \
    template <class A, class B> INLINE A& operator ASSIGN(A& a, Operand<Kind, B> b) {                      \
        return a = a SIGN b.check SIGN b.value;                                                            \
    }
CHECKED(Divide, /, /=, DIVIDED, b != 0)
CHECKED(Divide, %, %=, DIVIDED, b != 0)
CHECKED(Shift, <<, <<=, SHIFTED, (u64)b < 8 * sizeof(+left.value))
CHECKED(Shift, >>, >>=, SHIFTED, (u64)b < 8 * sizeof(+left.value))

using uint8_t = u8;
using int32_t = i32;
using uint32_t = u32;
using int64_t = i64;
using uint64_t = u64;
using size_t = u64;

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
ONE(log10) ONE(log1p) ONE(expm1) ONE(atan) ONE(erf) TWO(atan2) TWO(hypot)

}
