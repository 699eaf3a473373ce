// Parameters that differ from run to run: reading them from genes, and turning them into counts.
#include "bits.cuh"
#include "random.cuh"

// The mean over rows of each of `fields` 8-bit numbers that lie end to end from bit `first`, times its slope
// and plus its offset. Parallel over rows.
KERNEL byte_means(
    In<u64> genomes,    // [runs, n, words]
    In<double> lines,   // [fields, 2]
    Out<double> means,  // [runs, fields]
    int first, int fields, int n, int words
) {
    // Four bytes at a time, each summed in 16 bits, which hold 256 rows' worth.
    for (int field = 0; field < fields; field += 4, first += 32) {
        int low = first >> 6, high = lesser(low + 1, words - 1), shift = first & 63;
        i32 totals[4] = {};
        for (int start = 0; start < n; start += 256) {
            Bits sums = {};
            by_width(words, [&](int words) {
                PACKED(i, lesser(n - start, 256)) {
                    const u64* rows = genomes + (start + i) * words;
                    Bits bytes = (Bits)load_column(rows, words, low, n - start - i) >> shift;
                    if (shift > 32) bytes |= (Bits)load_column(rows, words, high, n - start - i) << (64 - shift);
                    sums += (bytes & 0x00ff00ff) | (bytes & 0xff00ff00) << 24;
                }
            });
            u64 sum = sum_of((Pack)sums);
            unrolled<4>([&](int k) { totals[k] += sum >> (k % 2 * 32 + k / 2 * 16) & 0xffff; });
        }
        unrolled<4>([&](int k) {
            if (int f = field + k; lane() == 0 && f < fields)
                means[f] = lines[2 * f] + (double)totals[k] / n * lines[2 * f + 1];
        });
    }
}

// Parallel over values.
KERNEL clip(
    double low,           // [runs]
    double high,          // [runs]
    In<double> values,    // [runs, n]
    Out<double> clipped,  // [runs, n]
    int n
) {
    PACKED(i, n) {
        Reals own = load_reals(values + i, n - i);
        store(clipped + i, lesser(greater(own, Reals{} + low), Reals{} + high), n - i);
    }
}

// To the nearest count from 0 to 2^40, and on a tie to the even one.
KERNEL rounded(
    double value,   // [runs]
    Out<i64> count  // [runs]
) {
    if (lane() == 0) *count = (lesser(greater(0.0, value), 0x1p40) + 0x1p52) - 0x1p52;
}

KERNEL sometimes(
    u64 key,             // [runs]
    double probability,  // [runs]
    i64 wanted,          // [runs]
    Out<i64> count,      // [runs]
    u64 stream
) {
    double draw = (i64)(Random(key, stream).at(0) & bits_below(53, 0)) * 0x1p-53;
    if (lane() == 0) *count = draw < probability ? greater(wanted, 0ll) : 0;
}

// Parallel over rows.
KERNEL mark(
    i64 wanted,             // [runs]
    In<i64> start_fitness,  // [runs, n]
    In<u64> starts,         // [runs, n, words]
    Out<i64> fitness,       // [runs, n]
    Out<u64> genomes,       // [runs, n, words]
    int bit, int n, int words
) {
    EACH(row, n) {
        fitness[row] = row < wanted ? start_fitness[row] : WORST;
        for (int w = 0; w < words; w++)
            genomes[row * words + w] = opaque(starts[row * words + w] | bit_in_word(bit, w));
    }
}
