// The whole difference between the two devices. A run is worked on by LANES lanes: a warp on CUDA, one
// thread on the CPU. Every lane of a run must reach each barrier and collective.
#pragma once

typedef unsigned char u8;
typedef int i32;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;

template <class T> using In = const T* __restrict__;

#ifdef __CUDACC__

#define INLINE __device__ __forceinline__
#define BULKY INLINE
#define INLINED
#define MATH(name) name
#define ROLLED _Pragma("unroll 1")  // Most loops go round twice. Unrolling them only costs registers, and so warps.
template <class T> using Out = T*;  // Not restricted: other lanes write through it too.
constexpr int LANES = 32;
INLINE int lane() { return threadIdx.x & 31; }
INLINE void barrier() { __syncwarp(); }
INLINE u32 vote(bool yes) { return __ballot_sync(~0u, yes); }
template <class T> INLINE T from_lane(T value, int source) { return __shfl_sync(~0u, value, source); }
INLINE int popcount(u64 x) { return __popcll(x); }
INLINE int parity(u64 x) { return __popc((u32)x ^ (u32)(x >> 32)) & 1; }
INLINE int lowest_bit(u64 x) { return __ffsll((i64)x) - 1; }
INLINE int bit_length(u64 x) { return 64 - __clzll((i64)x); }
template <class T> INLINE T atomic_increment(T* counter) { return atomicAdd(counter, (T)1); }
INLINE void atomic_xor(u64* word, u64 bits) { atomicXor(word, bits); }
template <class T> INLINE T opaque(T value) { return value; }
INLINE u32 opaque(u32 value) {
    asm("" : "+r"(value));
    return value;
}

#else

#define INLINE inline __attribute__((always_inline))
#define BULKY static __attribute__((noinline, flatten))  // Compiled once, however many kernels call it.
#define INLINED __attribute__((always_inline))  // For a large lambda, which GCC would otherwise call.
#define ROLLED
#define MATH(name) __builtin_##name
template <class T> using Out = T* __restrict__;
constexpr int LANES = 1;
INLINE int lane() { return 0; }
INLINE void barrier() {}
INLINE u32 vote(bool yes) { return yes; }
template <class T> INLINE T from_lane(T value, int) { return value; }
INLINE int popcount(u64 x) { return __builtin_popcountll(x); }
INLINE int parity(u64 x) { return __builtin_popcountll(x) & 1; }
INLINE int lowest_bit(u64 x) { return __builtin_ctzll(x); }
INLINE int bit_length(u64 x) { return x ? 64 - __builtin_clzll(x) : 0; }
template <class T> INLINE T atomic_increment(T* counter) { return (*counter)++; }  // A batch belongs to one thread.
INLINE void atomic_xor(u64* word, u64 bits) { *word ^= bits; }
// Keeps a loop of a few rounds from being vectorised, which would cost more than it saves.
template <class T> INLINE T opaque(T value) {
    asm("" : "+r"(value));
    return value;
}

#endif

// devices/signature.py reads the declarations that follow these two words, and writes the entry points.
#define KERNEL INLINE void
#define BUNDLE struct

// Each lane takes its share of 0..count-1.
#define EACH(i, count) ROLLED for (int i = lane(); i < (count); i += LANES)
// As EACH, but all lanes go round equally often, so the body may use collectives. i can pass count.
#define TOGETHER(i, count) ROLLED for (int i = lane(); i - lane() < (count); i += LANES)

// One lane walks an array that is to stay in its registers. GCC acts on its unroll pragma too late for that.
template <int COUNT, class Body> INLINE void unrolled(Body body) {
    if constexpr (COUNT > 16)
        for (int k = 0; k < COUNT; k++) body(k);
    else if constexpr (COUNT > 0)
        unrolled<COUNT - 1>(body), body(COUNT - 1);
}

template <class To, class From> INLINE To same_bits(From value) {
    union { From from; To to; } both{value};
    return both.to;
}

template <class T> INLINE T lesser(T a, T b) { return b < a ? b : a; }
template <class T> INLINE T greater(T a, T b) { return a < b ? b : a; }

template <class T> INLINE T sum_lanes(T value) {
    for (int step = LANES / 2; step; step /= 2) value += from_lane(value, lane() ^ step);
    return value;
}

template <class T> INLINE T min_lanes(T value) {
    for (int step = LANES / 2; step; step /= 2) value = lesser(value, from_lane(value, lane() ^ step));
    return value;
}

template <class T> INLINE T max_lanes(T value) {
    for (int step = LANES / 2; step; step /= 2) value = greater(value, from_lane(value, lane() ^ step));
    return value;
}

// The sum over this lane and those before it.
template <class T> INLINE T scan_lanes(T value) {
    for (int step = 1; step < LANES; step *= 2) {
        T before = from_lane(value, (lane() - step) & (LANES - 1));
        if (lane() >= step) value += before;
    }
    return value;
}

// All lanes' flags as one mask. Only a lone lane may have several.
INLINE u32 all_flags(u32 flags) { return LANES == 1 ? flags : vote(flags); }

// Appends to a list of `length` items: returns the place of this lane's first, and counts all that were kept.
INLINE int append_lanes(u32 keep, int& length) {
    u32 kept = all_flags(keep);
    int place = length + popcount(kept & ((1u << lane()) - 1));
    length += popcount(kept);
    return place;
}
