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
    if (n * words == 1) {
        if (lane() == 0) *genomes = random.at(0) & bits_below(bits, 0);
        return;
    }
    PACKED(i, n * words) store(genomes + i, random.at(i, ramp()), n * words - i);
    barrier();
    for (int w = bits / 64; w < words; w++) EACH(i, n) genomes[i * words + w] &= bits_below(bits, w);
}

// The weighted share of rows in which each bit is set. Parallel over bits.
KERNEL frequencies(
    In<u32> weights,     // [runs, n]
    In<u64> genomes,     // [runs, n, words]
    Out<double> shares,  // [runs, bits]
    int bits, int n, int words
) {
    constexpr int HALVES = sizeof(Halves) / 4, OWN = 64 / HALVES / LANES;
    for (int w = 0, drop = 0; 64 * w < bits;) {
        Halves sums[OWN] = {};
        u64 total = 0;
        for (int i = 0; i < n; i++) {
            const u64* word = genomes + i * words + w;
            u32 weight = weights[i] >> drop;
            unrolled<OWN>([&](int k) { add_to_ones(sums[k], word, (k * LANES + lane()) * HALVES, weight); });
            total += weight;
        }
        if (total >> 31) {  // The sums overflowed. Start again with smaller weights.
            drop = bit_length(total) - 31;
            continue;
        }
        double divisor = (i32)greater(total, 1ull);
        unrolled<64 / BREADTH>([&](int k) {
            if (int bit = 64 * w + k * BREADTH + lane(); bit < bits)
                store(shares + bit, convert<Reals>(widen(sums, k)) / divisor, bits - bit);
        });
        w++;
    }
}

// Sets each bit with its own probability. 64 uniform numbers are compared with 64 probabilities at once,
// one binary digit per draw, until all have differed. Parallel over rows.
KERNEL sample(
    u64 key,            // [runs]
    In<double> shares,  // [runs, bits]
    Out<u64> genomes,   // [runs, n, words]
    Out<u64> digits,    // scratch[64]
    u64 stream, int bits, int n, int words
) {
    Random random(key, stream);
    for (int w = 0; w < words; w++) {
        barrier();
        PACKED(b, 64) {
            Reals share = load_reals(shares + 64 * w + b, bits - 64 * w - b);
            store(digits + b, convert<Pack>(lesser(greater(Reals{}, share), Reals{} + 1) * 0x1p32), PACK);
        }
        transpose(digits, digits);
        Pack any = {};
        PACKED(d, 32) any |= load(digits + d, PACK);
        Bits uncertain = (Bits)spread(reduce(any, [](Pack a, Pack b) { return a | b; }));
        PACKED(i, n) {
            Bits undecided = uncertain, ones = Bits{} + digits[32];
            auto compare = [&](int digit) {
                Bits draw = random.at(((u64)w * n + i) * 32 + digit, 32 * ramp());
                ones |= undecided & digits[digit] & ~draw;
                undecided &= ~(digits[digit] ^ draw);
            };
            // A whole pack or warp seldom needs fewer digits than these, so they are not worth a test each.
            constexpr int SURE = BREADTH >= 8 ? 12 : 8;
            unrolled<SURE>([&](int k) { compare(31 - k); });
            for (int digit = 31 - SURE; digit > 0 && any_set(undecided); digit -= 2)
                compare(digit), compare(digit - 1);
            store_column(genomes + i * words, words, w, (Pack)ones, n - i);
        }
    }
}

// Each bit as a number. Parallel over bits.
KERNEL spell_out(
    In<u64> genomes,  // [runs, n, words]
    Out<i64> digits,  // [runs, n, bits]
    int bits, int n, int words
) {
    for (i64 row = 0; row < n; row++)
        PACKED(v, bits) {
            Bits word = Bits{} + genomes[row * words + (v >> 6)];
            store(digits + row * bits + v, (Pack)(word >> (Bits)(ramp() + (v & 63)) & 1), bits - v);
        }
}
