// Random numbers, and variation a row at a time. Parallel over rows: each has a range of draws of its own.
#include "bits.cuh"
#include "random.cuh"

INLINE u64 draws_of(int row) { return (u64)row << 32; }
INLINE double fraction(u64 draw) { return (i64)(draw >> 11) * 0x1p-53; }

INLINE double raised(double base, int exponent) {
    double power = 1;
    for (; exponent; exponent >>= 1, base *= base) power *= exponent & 1 ? base : 1;
    return power;
}

// By inversion, in parts that are short enough for the chance of no success not to underflow.
KERNEL binomial(
    u64 key,                 // [runs]
    i64 trials,              // [runs]
    In<double> probability,  // [runs, m]
    Out<i64> successes,      // [runs, n]
    u64 stream, int positive, int m, int n
) {
    Random random(key, stream);
    int all = lesser(greater(trials, 0ll), 1ll << 30);
    EACH(row, n) {
        double given = lesser(greater(0.0, probability[m > 1 ? row : 0]), 1.0), p = lesser(given, 1 - given);
        double odds = p / (1 - p);
        int part = all * p > 300 ? 300 / p : all, found = 0;
        for (u64 draw = draws_of(row);;) {
            found = 0;
            for (int left = all; left > 0; left -= part) {
                int size = lesser(left, part), k = 0;
                double mass = raised(1 - p, size), u = fraction(random.at(draw++));
                if (positive && given == p && part == all) u = mass + u * (1 - mass);
                for (; u >= mass && k < size && mass > 0; k++) u -= mass, mass *= odds * (size - k) / (k + 1);
                found += k;
            }
            found = given == p ? found : all - found;
            if (found || !positive || given == p || !all) break;
        }
        successes[row] = greater(found, lesser(positive, all));
    }
}

// How many of the ascending `thresholds` a uniform 32-bit number reaches.
KERNEL pick(
    u64 key,             // [runs]
    In<u64> thresholds,  // [count]
    Out<i64> picked,     // [runs, n]
    u64 stream, int count, int n
) {
    Random random(key, stream);
    EACH(row, n) picked[row] = count_up_to(thresholds, count, random.at(row) >> 32);
}

// Each of the first `wanted` rows is a parent with so many distinct bits flipped.
KERNEL flip(
    u64 key,            // [runs]
    i64 wanted,         // [runs]
    In<i64> counts,     // [runs, k]
    In<u64> parents,    // [runs, m, words]
    Out<u64> children,  // [runs, n, words]
    u64 stream, int clear_rest, int bits, int k, int m, int n, int words
) {
    Random random(key, stream);
    int rows = lesser(greater(wanted, 0ll), (i64)n);
    EACH(row, rows) {
        const u64* parent = parents + (m > 1 ? row : 0) * words;
        u64 *child = children + row * words, draw = draws_of(row);
        int count = lesser(greater(counts[k > 1 ? row : 0], 0ll), (i64)bits), most = 2 * count > bits;
        for (int w = 0; w < words; w++) child[w] = opaque(parent[w] ^ (most ? bits_below(bits, w) : 0));
        for (int left = most ? bits - count : count; left;) {  // Where most flip, the others are chosen.
            int bit = below(random.at(draw++), bits);
            u64 fresh = (bit_of(child, bit) ^ bit_of(parent, bit)) == most;
            child[bit >> 6] ^= fresh << (bit & 63);
            left -= fresh;
        }
    }
    if (clear_rest) fill(children + rows * words, 0, (n - rows) * words);
}

// Each bit comes from `second` with probability `bias`. Only the bits that differ need a draw.
KERNEL blend(
    u64 key,            // [runs]
    i64 wanted,         // [runs]
    double bias,        // [runs]
    In<u64> first,      // [runs, k, words]
    In<u64> second,     // [runs, m, words]
    Out<u64> children,  // [runs, n, words]
    u64 stream, int clear_rest, int k, int m, int n, int words
) {
    Random random(key, stream);
    int rows = lesser(greater(wanted, 0ll), (i64)n);
    EACH(row, rows) {
        u64 draw = draws_of(row);
        for (int w = 0; w < words; w++) {
            u64 own = first[(k > 1 ? row : 0) * words + w], differs = own ^ second[(m > 1 ? row : 0) * words + w];
            if (bias == 0.5) own ^= differs & random.at(draw++);
            else for (; differs; differs &= differs - 1) own ^= fraction(random.at(draw++)) < bias ? differs & -differs : 0;
            children[row * words + w] = opaque(own);
        }
    }
    if (clear_rest) fill(children + rows * words, 0, (n - rows) * words);
}

// Each row is the best of `size` uniform ones, drawn with replacement.
KERNEL contest(
    u64 key,          // [runs]
    In<i64> fitness,  // [runs, n]
    In<u64> genomes,  // [runs, n, words]
    Out<u64> chosen,  // [runs, m, words]
    u64 stream, int size, int n, int m, int words
) {
    Random random(key, stream);
    EACH(row, m) {
        int winner = below(random.at(draws_of(row)), n);
        for (int entrant = 1; entrant < size; entrant++) {
            int rival = below(random.at(draws_of(row) + entrant), n);
            winner = fitness[rival] < fitness[winner] ? rival : winner;
        }
        copy_genome(chosen + row * words, genomes + winner * words, words);
    }
}
