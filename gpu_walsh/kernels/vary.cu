// Crossover and mutation.
#include "bits.cuh"
#include "random.cuh"
#include "x86/vary.cuh"

// Pair p is rows p and n-1-p, and its children are rows 2p and 2p+1; past the last pair it starts again.
// A pair swaps an arc of the ring of bits: ⌊bits/2⌋ from a uniform start, or all before a uniform cut.
// Parallel over pairs.
KERNEL cross(
    u64 key,             // [runs]
    double probability,  // [runs]
    i64 wanted,          // [runs]
    In<u64> parents,     // [runs, n, words]
    Out<u64> children,   // [runs, m, words]
    u64 stream, int annular, int bits, int n, int m, int words
) {
    Random random(key, stream);
    i64 threshold = lesser(greater(0.0, probability), 1.0) * 0x1p32, length = annular ? bits / 2 : 1;
    u32 places = annular ? bits : bits - 1;
    int rows = lesser(greater(wanted, 0ll), (i64)m), couples = (n + 1) / 2;
    // Word `word` of both children.
    auto breed = [&](Bits draw, Pack word, Pack& mother, Pack& father) {
        Pack place = (Pack)((draw & 0xffffffff) * places >> 32), start = (place & -(i64)annular) - 64 * word;
        Pack end = place + length - 64 * word, outside = ones_from(bits - 64 * word);
        Pack arc = ones_from(start) ^ ones_from(end) ^ ~ones_from(end - bits);
        Pack swapped = (Pack)(draw >> 32) < threshold ? (mother ^ father) & arc : Pack{};
        mother = (mother ^ swapped) & ~outside;
        father = (father ^ swapped) & ~outside;
    };
    for (int first = 0; 2 * first < rows; first += couples) {
        int made = lesser(rows - 2 * first, 2 * couples);
        u64* out = children + 2 * first * words;
#ifdef X86_PACKS
        if (words <= 2) {
            breed_narrow_pairs(out, parents, random, first, made, n, words, breed);
            continue;
        }
#endif
        EACH(p, (made + 1) / 2) {
            Bits draw = Bits{} + random.at(first + p);
            for (int w = 0; w < words; w += PACK) {
                Pack mother = load(parents + p * words + w, words - w);
                Pack father = load(parents + (n - 1 - p) * words + w, words - w);
                breed(draw, ramp() + w, mother, father);
                store(out + 2 * p * words + w, mother, words - w);
                store(out + (2 * p + 1) * words + w, father, 2 * p + 1 < made ? words - w : 0);
            }
        }
    }
    fill(children + rows * words, 0, (m - rows) * words);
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
    In<i64> poisson,     // [64]
    In<u64> genomes,     // [runs, n, words]
    Out<u64> mutants,    // [runs, n, words]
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
            ROLLED for (u64 b = 0; b < 64; b++) flips |= (u64)(random.at(64ull * i + b) >> 32 < threshold) << b;
            mutants[i] ^= flips & bits_below(bits, i % words);
        }
        return;
    }
    double blocks_per_row = toggle_rate(probability) * bits / 16;
    int blocks = (int)(blocks_per_row * rows) + 1;
    double stretch = blocks / blocks_per_row * 0x1p-53;
    i64 toggles = 0;
    for (int b = 0; b < blocks; b++) {
        i64 draw = random.next() ^ 1ull << 63;
        auto pass = [&](int k) {
            toggles += popcount(all_flags(which_less(load(poisson + k * BREADTH + lane(), PACK), spread(draw))));
        };
        unrolled<32 / BREADTH>(pass);
        if (poisson[31] < draw) unrolled<32 / BREADTH>([&](int k) { pass(k + 32 / BREADTH); });  // Once in 3,600.
    }
    barrier();
    auto place_of = [&](i64 t) {  // In rows: its whole part is the row, and the rest the bit.
        return lesser(convert<Reals>((Pack)(random.at(t, ramp()) >> 11)) * stretch, Reals{} + rows);
    };
    auto aim = [&](Reals place, Pack& target) {
        Pack row = convert<Pack>(place), bit = convert<Pack>((place - convert<Reals>(row)) * (double)bits);
        target = row < rows ? row * words + (bit >> 6) : Pack{};
        return row < rows ? (Bits{} + 1) << (Bits)(bit & 63) : Bits{};
    };
#ifdef X86_PACKS
    toggle_in_batches(mutants, toggles, place_of, aim);
#else
    ROLLED for (i64 t = lane(); t < toggles; t += LANES) {
        Pack target;
        Bits mask = aim(place_of(t), target);
        atomic_xor(mutants + target, mask);
    }
#endif
}
