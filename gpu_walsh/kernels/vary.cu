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
        int made = lesser(rows - 2 * first, 2 * couples), pairs = (made + 1) / 2;
        u64* out = children + 2 * first * words;
        // For genomes of 1 << shift words. Fathers are read in reverse, and the two children woven into rows.
        auto several_pairs_a_pack = [&](int shift) {
            Pack pair = ramp() >> shift, word = ramp() & shift;
            Pack woven = (pair >> 1 << shift) + word + (pair & 1) * PACK;
            for (int p = 0; p < pairs; p += PACK >> shift) {
                int count = lesser(PACK >> shift, pairs - p), left = (made - 2 * p) << shift;
                Pack mother = load(parents + (p << shift), count << shift);
                Pack father = load(parents + ((n - p - count) << shift), count << shift);
                father = pick(father, father, (count - 1 - pair) * (1 << shift) + word);
                breed(random.at(first + p, pair), word, mother, father);
                store(out + (2 * p << shift), pick(mother, father, woven), left);
                store(out + (2 * p << shift) + PACK, pick(mother, father, woven + PACK / 2), left - PACK);
            }
        };
        if (PACK > 1 && words == 1) several_pairs_a_pack(0);
        else if (PACK > 1 && words == 2) several_pairs_a_pack(1);
        else
            EACH(p, pairs) {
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
    Out<double> places,  // scratch[128]
    Out<i64> targets,    // scratch[128]
    Out<u64> toggle,     // scratch[128]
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
    Pack passed = {};
    for (int b = 0; b < blocks; b++) {
        i64 draw = random.next() ^ 1ull << 63;
        auto pass = [&](int k) { count_less(passed, load(poisson + k * BREADTH + lane(), PACK), spread(draw)); };
        unrolled<32 / BREADTH>(pass);
        if (poisson[31] < draw) unrolled<32 / BREADTH>([&](int k) { pass(k + 32 / BREADTH); });  // Once in 3,600.
    }
    i64 toggles = sum_of(passed);
    barrier();
    for (i64 first = 0; first < toggles; first += 128) {
        int count = lesser(128ll, toggles - first);
        PACKED(t, count) {  // Two short loops overlap their rounds better than one long one.
            Reals place = convert<Reals>((Pack)(random.at(first + t, ramp()) >> 11)) * stretch;
            store(places + t, lesser(place, Reals{} + rows), PACK);
        }
        PACKED(t, count) {
            Reals place = load_reals(places + t, PACK);
            Pack row = convert<Pack>(place), bit = convert<Pack>((place - convert<Reals>(row)) * (double)bits);
            Pack target = row < rows ? row * words + (bit >> 6) : Pack{};
            Bits mask = row < rows && ramp() < count - t ? (Bits{} + 1) << (Bits)(bit & 63) : Bits{};
            // A lone lane gathers its toggles first, and a warp applies them at once.
            if (LANES > 1) atomic_xor(mutants + first_of(target), first_of((Pack)mask));
            else store(targets + t, target, PACK), store(toggle + t, mask, PACK);
        }
        if (LANES == 1) PACKED(t, count) unrolled<PACK>([&](int k) { mutants[targets[t + k]] ^= toggle[t + k]; });
    }
}
