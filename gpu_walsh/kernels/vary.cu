// Crossover and mutation.
#include "bits.cuh"
#include "random.cuh"

// Pair p is rows p and n-1-p, and its children are rows 2p and 2p+1; past the last pair it starts again.
// A pair swaps an arc of the ring of bits: ⌊bits/2⌋ from a uniform start, or all before a uniform cut.
// Parallel over pairs.
KERNEL cross(
    u64 key,             // [runs]
    double probability,  // [runs]
    i64 wanted,          // [runs]
    In<u64> parents,     // [runs, n, words]
    Out<u64> children,   // [runs, m, words]
    Out<i64> starts,     // scratch[32]
    Out<i64> ends,       // scratch[32]
    Out<u64> arcs,       // scratch[32]
    u64 stream, int annular, int bits, int n, int m, int words
) {
    Random random(key, stream);
    i64 threshold = lesser(greater(0.0, probability), 1.0) * 0x1p32, length = annular ? bits / 2 : 1;
    u32 places = annular ? bits : bits - 1;
    int rows = lesser(greater(wanted, 0ll), (i64)m), couples = (n + 1) / 2;
    for (int first = 0, count; 2 * first < rows; first += count) {
        int couple = first < couples ? first : first % couples;
        count = lesser(32, lesser((rows + 1) / 2 - first, couples - couple));
        EACH(p, 32) {
            u64 draw = random.at((u64)first + p);
            i64 place = (draw & 0xffffffff) * places >> 32, crosses = ((i64)(draw >> 32) - threshold) >> 63;
            starts[p] = place & -(i64)annular & crosses;
            ends[p] = (place + length) & crosses;
        }
        for (int w = 0; w < words; w++) {
            EACH(p, 32) arcs[p] = bits_below(starts[p], w) ^ bits_below(ends[p], w) ^ bits_below(ends[p] - bits, w);
            u64 inside = bits_below(bits, w);
            auto swap_arcs = [&](int stride, int pairs) {
                const u64 *mothers = parents + couple * stride + w, *fathers = parents + (n - 1 - couple) * stride + w;
                u64* out = children + 2 * first * stride + w;
                EACH(p, pairs) {
                    u64 mother = mothers[p * stride], father = fathers[-p * stride];
                    u64 swapped = (mother ^ father) & arcs[p];
                    out[2 * p * stride] = (mother ^ swapped) & inside;
                    out[(2 * p + 1) * stride] = (father ^ swapped) & inside;
                }
            };
            int whole = lesser(count, rows / 2 - first);
            if (words == 1) swap_arcs(1, whole);  // A constant stride vectorises.
            else swap_arcs(words, whole);
            if (whole < count && lane() == whole % LANES) {  // An odd count ends on an only child.
                u64 mother = parents[(couple + whole) * words + w];
                u64 father = parents[(n - 1 - couple - whole) * words + w];
                children[(rows - 1) * words + w] = (mother ^ ((mother ^ father) & arcs[whole])) & inside;
            }
        }
    }
    EACH(i, (m - rows) * words) children[rows * words + i] = 0;
}

// A bit that is toggled Poisson(λ) times ends up flipped with probability (1 − e^(−2λ)) / 2. This is that
// λ, atanh(p / (1 − p)), by a series: library functions round differently on the two devices.
INLINE double toggle_rate(double p) {
    double z = p / (1 - p), s = z * z, q = s * s;
    return z * ((1 + s * (1. / 3)) + q * (1. / 5 + s * (1. / 7)) + q * q * ((1. / 9 + s * (1. / 11)) + q * (1. / 13)));
}

// Flips each bit of the first `wanted` rows independently. Rare flips cost one draw each: toggles arrive
// in blocks of Poisson(16), spread over a stretch that covers the rows, and those past the rows are dropped.
// Parallel over toggles; over words where flips are common.
KERNEL mutate(
    u64 key,             // [runs]
    double probability,  // [runs]
    i64 wanted,          // [runs]
    In<u64> poisson,     // [64]
    In<u64> genomes,     // [runs, n, words]
    Out<u64> mutants,    // [runs, n, words]
    Out<i64> targets,    // scratch[32]
    Out<u64> toggle,     // scratch[32]
    u64 stream, int bits, int n, int words
) {
    Random random(key, stream);
    int rows = lesser(greater(wanted, 0ll), (i64)n);
    copy(mutants, genomes, n * words);
    if (!(probability > 0) || rows == 0) return;
    if (probability > 0.125) {
        u64 threshold = (i64)(lesser(probability, 1.0) * 0x1p32);
        EACH(i, rows * words) {
            u64 flips = 0;
            for (u64 b = 0; b < 64; b++) flips |= (u64)(random.at(64ull * i + b) >> 32 < threshold) << b;
            mutants[i] ^= flips & bits_below(bits, i % words);
        }
        return;
    }
    double blocks_per_row = toggle_rate(probability) * bits / 16;
    int blocks = (int)(blocks_per_row * rows) + 1;
    i64 toggles = 0;
    double stretch = blocks / blocks_per_row * 0x1p-53;
    for (int b = 0; b < blocks; b++) {
        u64 draw = random.next();
        i64 passed = 0;
        ROLLED EACH(k, 64) passed += poisson[k] <= draw;
        toggles = opaque(toggles + passed);
    }
    toggles = sum_lanes(toggles);
    barrier();
    for (i64 first = 0; first < toggles; first += 32) {
        EACH(t, 32) {
            double place = lesser((i64)(random.at((u64)first + t) >> 11) * stretch, (double)rows);
            i64 row = place, bit = (place - row) * bits, lands = (row - rows) >> 63;
            targets[t] = ((u32)row * (u64)(u32)words + (bit >> 6)) & lands;
            toggle[t] = (u64)-lands << (bit & 63);
        }
        EACH(t, (int)lesser(32ll, toggles - first)) atomic_xor(mutants + targets[t], toggle[t]);
    }
}
