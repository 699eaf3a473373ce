// New genomes from bit probabilities, and those probabilities from genomes.
#include "bits.cuh"
#include "random.cuh"

// Parallel over words.
KERNEL uniform(
    u64 key,           // [runs]
    Out<u64> genomes,  // [runs, n, words]
    u64 stream, int bits, int n, int words
) {
    Random random(key, stream);
    EACH(i, n * words) genomes[i] = random.at(i);
    barrier();
    for (int w = bits / 64; w < words; w++) EACH(i, n) genomes[i * words + w] &= bits_below(bits, w);
}

// The shares of up to 32 bits from bit `first`, OWN of them for each lane.
template <int OWN>
INLINE void add_shares(
    double* shares, const u32* weights, u32 total, const u64* genomes, int first, int bits, int n, int words
) {
    u32 sums[OWN] = {}, own[OWN];
    for (int k = 0; k < OWN; k++) own[k] = 1u << (k + lane());
    for (int i = 0; i < n; i++) {
        u32 half = genomes[i * words + first / 64] >> (first & 32), weight = weights[i];
        ROLLED for (int k = 0; k < OWN; k++) sums[k] += weight & -(u32)((half & own[k]) != 0);
    }
    for (int k = 0; k < lesser(OWN, bits - first - lane()); k++)
        shares[first + k + lane()] = (double)(i32)sums[k] / total;
}

// The weighted share of rows in which each bit is set. Parallel over bits.
KERNEL frequencies(
    In<u32> weights,     // [runs, n]
    In<u64> genomes,     // [runs, n, words]
    Out<double> shares,  // [runs, bits]
    int bits, int n, int words
) {
    u32 total = 0;
    EACH(i, n) total += weights[i];
    total = greater(sum_lanes(total), 1u);
    for (int first = 0; first < bits; first += 32)
        if (LANES == 1 && bits - first <= 16) add_shares<16>(shares, weights, total, genomes, first, bits, n, words);
        else add_shares<32 / LANES>(shares, weights, total, genomes, first, bits, n, words);
}

// Sets each bit with its own probability. 64 uniform numbers are compared with 64 probabilities at once,
// one binary digit per draw, until all have differed: about 8 draws a word. Parallel over rows.
KERNEL sample(
    u64 key,            // [runs]
    In<double> shares,  // [runs, bits]
    Out<u64> genomes,   // [runs, n, words]
    Out<u64> digits,    // scratch[64]
    Out<u64> open,      // scratch[64]
    Out<u64> ones,      // scratch[64]
    u64 stream, int bits, int n, int words
) {
    Random random(key, stream);
    for (int w = 0; w < words; w++) {
        barrier();
        EACH(b, 64) digits[b] = 0;
        EACH(b, lesser(64, bits - 64 * w)) digits[b] = (i64)(lesser(greater(0.0, shares[64 * w + b]), 1.0) * 0x1p32);
        transpose(digits, open);
        u64 certain = digits[32], uncertain = 0;
        for (int d = 0; d < 32; d++) uncertain |= digits[d];
        for (int first = 0; first < n; first += 64) {
            int count = lesser(64, n - first), padded = (count + 7) & ~7;
            EACH(i, 64) {
                open[i] = i < count ? uncertain : 0;
                ones[i] = certain;
            }
            u64 pending = uncertain;
            for (int top = 31; top > 0 && pending; top -= 4) {
                pending = 0;
                for (i64 i = lane(); i < padded; i += LANES) {
                    u64 undecided = open[i], set = ones[i];
                    UNROLLED(k, 4) {
                        u64 draw = random.at(((u64)w * n + first + i) * 32 + top - k), digit = digits[top - k];
                        set |= undecided & digit & ~draw;
                        undecided &= ~(digit ^ draw);
                    }
                    ones[i] = set;
                    pending |= open[i] = undecided;
                }
            }
            if (words == 1) EACH(i, count) genomes[first + i] = ones[i];
            else EACH(i, count) genomes[(first + i) * words + w] = ones[i];
        }
    }
}

// The mean over rows of each of `fields` 8-bit numbers that lie end to end from bit `first`. Parallel over rows.
KERNEL byte_means(
    In<u64> genomes,    // [runs, n, words]
    Out<double> means,  // [runs, fields]
    int first, int fields, int n, int words
) {
    for (int field = 0; field < fields; field++) {
        int bit = first + 8 * field, low = bit >> 6, high = lesser(low + 1, words - 1), shift = bit & 63, total = 0;
        if (shift <= 56) EACH(i, n) total += genomes[i * words + low] >> shift & 255;
        else EACH(i, n) total += (genomes[i * words + low] >> shift | genomes[i * words + high] << (64 - shift)) & 255;
        total = sum_lanes(total);
        if (lane() == 0) means[field] = (double)total / n;
    }
}
