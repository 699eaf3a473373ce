// A pool on the device (problems/arrays.py describes the layout), and one function of it.
#pragma once
#include "bits.cuh"
#include "ranks.cuh"

enum Kind { PARITY, CLAUSE, TABLE, FORMULA };

BUNDLE Problem {
    In<i32> bits;          // [functions]
    In<u8> kind;           // [functions]
    In<i64> all_even;      // [functions]
    In<i64> term_start;    // [function_ends]
    In<u64> masks;         // [terms, mask_words]
    In<i64> weights;       // [terms]
    In<i64> factor_start;  // [function_ends]
    In<i64> link_start;    // [factor_ends]
    In<i32> links;         // [all_links]
    In<i64> value_start;   // [factor_ends]
    In<i64> values;        // [all_values]
    int mask_words;
    i64 formula;
    i64 context;
};

// The fitness of `count` strings under a function that is no polynomial (formula.cuh). `room` has two strings' worth
// for each. A GPU compiles it into the kernels. The CPU calls it where `Problem.formula` points, which costs it little
// and spares it compiling them again.
typedef void Formula(
    i64* fitness, const u64* rows, int count, int stride, int bits, const i32* links, int link_count, const i64* data,
    u64* room, i64 context
);
#ifdef WITH_FORMULA
INLINE Formula formula;
#endif

struct Function {
    int bits, words, kind, terms, factors, mask_words;
    i64 all_even;  // The constant plus the weights of all terms, dense and sparse.
    const u64* masks;
    const i64 *weights, *link_start, *value_start, *values;
    const i32* links;
    i64 address, context;

    INLINE Function(const Problem& pool, i64 index) {
        i64 first_term = pool.term_start[index], first_factor = pool.factor_start[index];
        bits = pool.bits[index];
        words = (bits + 63) / 64;
        kind = pool.kind[index];
        all_even = pool.all_even[index];
        terms = pool.term_start[index + 1] - first_term;
        mask_words = pool.mask_words;
        masks = pool.masks + first_term * mask_words;
        weights = pool.weights + first_term;
        factors = pool.factor_start[index + 1] - first_factor;
        link_start = pool.link_start + first_factor;
        value_start = pool.value_start + first_factor;
        links = pool.links;
        values = pool.values;
        address = pool.formula, context = pool.context;
    }

#if defined(__CUDACC__) && !defined(WITH_FORMULA)
    INLINE bool is_formula() const { return false; }
    INLINE void formula_of_rows(i64*, const u64*, int, int, u64*) const {}
#else
    INLINE bool is_formula() const { return kind == FORMULA; }
    INLINE void formula_of_rows(i64* fitness, const u64* rows, int count, int stride, u64* room) const {
#ifndef __CUDACC__
        Formula* formula = (Formula*)address;
#endif
        int link_count = link_start[1] - link_start[0];
        formula(fitness, rows, count, stride, bits, links + link_start[0], link_count, values + value_start[0], room, context);
    }
#endif
};

// A link is twice a variable's number, plus 1 where a clause negates it.
INLINE int variable_of(i32 link) { return link >> 1; }
INLINE int negated(i32 link) { return link & 1; }
