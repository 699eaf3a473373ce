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
    PACKED(i, n * words) store(genomes + i, random.at(i, ramp()), n * words - i);
    barrier();
    for (int w = bits / 64; w < words; w++) EACH(i, n) genomes[i * words + w] &= bits_below(bits, w);
}

// Adds the weight to sums[b] for each bit b of the word that is set. A lane has every LANES-th sum.
INLINE void add_to_ones(u32* sums, const u64* word, u32 weight) {
#ifdef WIDE_PACKS
    typedef u32 __attribute__((vector_size(64), may_alias)) Sums;
    typedef unsigned short __attribute__((may_alias)) Quarter;
    UNROLLED(k, 4) {
        unsigned short ones;
        asm("kmovw %1, %0" : "=Yk"(ones) : "m"(((const Quarter*)word)[k]));
        asm("vpaddd %1, %0, %0%{%2%}" : "+v"(((Sums*)sums)[k]) : "v"(Sums{} + weight), "Yk"(ones));
    }
#else
    constexpr int OWN = 32 / LANES;
    UNROLLED(half, 2) {
        u32 ones = *word >> 32 * half;
        ROLLED for (int k = 0; k < OWN; k++) sums[half * OWN + k] += weight & -(ones >> (k + lane()) & 1);
    }
#endif
}

// The weighted share of rows in which each bit is set. Parallel over bits.
KERNEL frequencies(
    In<u32> weights,     // [runs, n]
    In<u64> genomes,     // [runs, n, words]
    Out<double> shares,  // [runs, bits]
    int bits, int n, int words
) {
    for (int w = 0; 64 * w < bits; w++) {
        alignas(LANES == 1 ? 64 : 4) u32 sums[64 / LANES] = {};
        u32 total = 0;
        for (int i = 0; i < n; i++) {
            add_to_ones(sums, genomes + i * words + w, weights[i]);
            total += weights[i];
        }
        UNROLLED(k, 64 / BREADTH) {
            int bit = 64 * w + k * BREADTH + lane();
            if (bit >= bits) break;
            double own[PACK];
            ROLLED for (int j = 0; j < PACK; j++) own[j] = (double)(i32)sums[k * PACK + j] / greater(total, 1u);
            store(shares + bit, load_reals(own, PACK), bits - bit);
        }
    }
}

// Sets each bit with its own probability. 64 uniform numbers are compared with 64 probabilities at once,
// one binary digit per draw, until all have differed: about 8 draws a word. Parallel over rows.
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
            UNROLLED(k, SURE) compare(31 - k);
            for (int digit = 31 - SURE; digit > 0 && which_less(Pack{}, (Pack)(undecided >> 1 | (undecided & 1))); digit -= 2)
                compare(digit), compare(digit - 1);
            store_column(genomes + i * words, words, w, (Pack)ones, n - i);
        }
    }
}
