// A formula's costs are doubles. Its fitness is their rank among all doubles from 2^-255 to 2^256 in size, so no two
// are ever merged. problems/ranks.py is the host's side of this.
#pragma once
#include "lanes.cuh"

[[maybe_unused]] constexpr i64 INFEASIBLE = (1ll << 61) - 1;
// These two rank first, so that they end a run and reach the host.
[[maybe_unused]] constexpr i64 NOT_A_NUMBER = -INFEASIBLE, OUT_OF_RANGE = 1 - INFEASIBLE;
constexpr i64 BELOW_LEAST = (768ll << 52) - 1, INFINITE = 2047ll << 52;

INLINE i64 rank_of_cost(double cost) {
    i64 size = same_bits<i64>(cost) & (i64)(~0ull >> 1), rank = size - BELOW_LEAST;
    if (size == 0) return 0;
    if (rank > 0 && rank <= 511ll << 52) return cost < 0 ? -rank : rank;
    return size == INFINITE ? INFEASIBLE : size > INFINITE ? NOT_A_NUMBER : OUT_OF_RANGE;
}

INLINE double cost_of_rank(i64 rank) {
    if (rank <= OUT_OF_RANGE) return same_bits<double>(INFINITE + 1);
    double size = same_bits<double>(rank >= INFEASIBLE ? INFINITE : (rank < 0 ? -rank : rank) + BELOW_LEAST);
    return rank == 0 ? 0 : rank < 0 ? -size : size;
}
