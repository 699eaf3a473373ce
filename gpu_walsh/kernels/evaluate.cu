// Whole populations, 64 genomes (a tile) at a time. Parallel over the tile's genomes, whose sums stay in
// registers while the function's terms stream past.
#include "affine.cuh"
#include "ledger.cuh"
#include "problem.cuh"

constexpr int CHUNK = 128;  // Factors whose hits are worked out together.

struct Tile {
    u64 *words, *columns, *hits;  // words[w][genome]; columns[bit]; hits[factor], one bit per genome
    i64 *amounts, *sums;
};

// Σ w·(−1)^parity(x & mask) = Σ w − 2·Σ (w where the parity is odd). Returns Σ w.
template <int PACKS> INLINE i64 add_terms(Pack* sum, const Function& f, const Tile& tile) {
    i64 total = 0;
    Pack bits[PACKS];
    if (f.mask_words == 1) {
#ifdef AFFINE_TERMS
        total = add_odd_terms<PACKS>(sum, (const Pack*)tile.words, f.masks, f.weights, f.terms, f.bits);
#else
        unrolled<PACKS>([&](int k) { bits[k] = pack_of(tile.words, k); });
        for (int t = 0; t < f.terms; t++) {
            Pack mask = spread(f.masks[t]), weight = spread(f.weights[t]);
            total += f.weights[t];
            unrolled<PACKS>([&](int k) { add_if_odd(sum[k], bits[k] & mask, weight); });
        }
#endif
    } else
        for (int t = 0; t < f.terms; t++) {
            unrolled<PACKS>([&](int k) { bits[k] = Pack{}; });
            for (int w = 0; w < f.words; w++) {
                Pack mask = spread(f.masks[(i64)t * f.mask_words + w]);
                unrolled<PACKS>([&](int k) { bits[k] ^= pack_of(tile.words + 64 * w, k) & mask; });
            }
            total += f.weights[t];
            unrolled<PACKS>([&](int k) { add_if_odd(sum[k], bits[k], spread(f.weights[t])); });
        }
    unrolled<PACKS>([&](int k) { sum[k] = -(sum[k] + sum[k]); });
    return total;
}

// Sparse terms and clauses. On the transposed tile, one word operation per variable finds a factor's
// hits among all 64 genomes; that part is parallel over factors. Returns the part common to all genomes.
template <int PACKS> INLINE i64 add_sparse(Pack* sum, const Function& f, const Tile& tile) {
    for (int w = 0; w < f.words; w++) transpose(tile.columns + 64 * w, tile.words + 64 * w);
    EACH(i, 64) tile.hits[i] = 1ull << i;
    barrier();
    Pack own[PACKS];
    unrolled<PACKS>([&](int k) { own[k] = pack_of(tile.hits, k); });
    const i64* weights = f.values + f.value_start[0];
    i64 common = 0;
    for (int first = 0; first < f.factors; first += CHUNK) {
        int count = lesser(CHUNK, f.factors - first);
        barrier();
        EACH(j, count) {
            const i32 *link = f.links + f.link_start[first + j], *end = f.links + f.link_start[first + j + 1];
            i64 weight = weights[first + j];
            u64 hits = 0;
            if (f.kind == PARITY) {
                for (; link < end; link++) hits = opaque(hits ^ tile.columns[variable_of(*link)]);
                common += weight;
                weight *= -2;
            } else {
                for (; link < end; link++)
                    hits = opaque(hits | (tile.columns[variable_of(*link)] ^ -(u64)negated(*link)));
                hits = ~hits;
            }
            tile.hits[j] = hits;
            tile.amounts[j] = weight;
        }
        barrier();
        for (int j = 0; j < count; j++)
            unrolled<PACKS>([&](int k) { add_if_any(sum[k], own[k], spread(tile.hits[j]), spread(tile.amounts[j])); });
    }
    return sum_lanes(common);
}

template <int PACKS> INLINE void add_tables(const Function& f, const Tile& tile) {
    for (int j = 0; j < f.factors; j++) {
        Pack row[PACKS] = {};
        i64 place = 1;
        for (i64 at = f.link_start[j]; at < f.link_start[j + 1]; at++, place *= 2) {
            int v = variable_of(f.links[at]);
            unrolled<PACKS>([&](int k) {
                add_if_any(row[k], pack_of(tile.words + (v & ~63), k), spread(1ull << (v & 63)), spread(place));
            });
        }
        const i64* table = f.values + f.value_start[j];
#ifdef WIDE_PACKS
        if (place <= 32) {  // The table fits in four registers.
            Pack part[4];
            unrolled<4>([&](int p) { part[p] = load(table + 8 * p, place - 8 * p); });
            unrolled<PACKS>([&](int k) {
                pack_of(tile.sums, k) += row[k] < 16 ? pick(part[0], part[1], row[k]) : pick(part[2], part[3], row[k]);
            });
            continue;
        }
#endif
        // A lane reads back only what it wrote itself.
        unrolled<PACKS>([&](int k) { pack_of(tile.amounts, k) = row[k]; });
        EACH(i, PACKS * PACK * LANES) tile.sums[i] += table[tile.amounts[i]];
    }
}

// Sums the tile with the fewest registers that cover `count` genomes.
template <int WIDTH = 64> INLINE void sum_tile(const Function& f, const Tile& tile, int count) {
    constexpr int STEP = LANES > 8 ? LANES : 8, PACKS = WIDTH / PACK / LANES;
    if constexpr (WIDTH > STEP)
        if (count <= WIDTH - STEP) return sum_tile<WIDTH - STEP>(f, tile, count);
    Pack sum[PACKS] = {};
    i64 common = f.constant + add_terms<PACKS>(sum, f, tile);
    if (f.factors && f.kind != TABLE) common += add_sparse<PACKS>(sum, f, tile);
    unrolled<PACKS>([&](int k) { pack_of(tile.sums, k) = sum[k] + common; });
    if (f.kind == TABLE) add_tables<PACKS>(f, tile);
}

// Fills tile.sums for up to 64 genomes that lie `words` apart.
BULKY void evaluate_tile(const Function& f, const Tile& tile, const u64* genomes, int count, int words) {
    barrier();
    by_width(words, [&](int words) {
        for (int w = 0; w < lesser(words, f.words); w++)
            unrolled<64 / BREADTH>([&](int k) {
                int i = k * BREADTH + lane();
                pack_of(tile.words + 64 * w, k) = load_column(genomes + i * words, words, w, count - i);
            });
    });
    sum_tile(f, tile, count);
}

// Values in the problem's own units, outside any run.
KERNEL values(
    Problem problem,
    i64 function,       // [runs]
    double scale,       // [runs]
    In<u64> genomes,    // [runs, n, words]
    Out<double> found,  // [runs, n]
    Out<u64> staged,    // scratch[words, 64]
    Out<u64> columns,   // scratch[words, 64]
    Out<u64> hits,      // scratch[128]
    Out<i64> amounts,   // scratch[128]
    Out<i64> sums,      // scratch[64]
    int n, int words
) {
    Function f(problem, function);
    union { double number; u64 bits; } pattern{scale};
    bool power_of_two = pattern.bits << 12 == 0;  // Then multiplying is exact too, and much quicker.
    double reciprocal = 1 / scale;
    for (int first = 0; first < n; first += 64) {
        int count = lesser(64, n - first);
        evaluate_tile(f, Tile{staged, columns, hits, amounts, sums}, genomes + (i64)first * words, count, words);
        // Adding 0 turns −0 into 0.
        PACKED(i, count) {
            Reals sum = convert<Reals>(load(sums + i, PACK));
            if (power_of_two) store(found + first + i, sum * reciprocal + 0.0, count - i);
            else store(found + first + i, sum / scale + 0.0, count - i);
        }
    }
}

// The fitness of each run's first `wanted` genomes, entered in the ledger in row order.
KERNEL evaluate(
    Problem problem,
    Ledger ledger,
    i64 function,      // [runs]
    i64 wanted,        // [runs]
    In<u64> genomes,   // [runs, n, words]
    Out<i64> fitness,  // [runs, n]
    Out<u64> staged,   // scratch[words, 64]
    Out<u64> columns,  // scratch[words, 64]
    Out<u64> hits,     // scratch[128]
    Out<i64> amounts,  // scratch[128]
    Out<i64> sums,     // scratch[64]
    int n, int words
) {
    Function f(problem, function);
    Tally tally(ledger);
    int rows = lesser(greater(wanted, 0ll), (i64)n), first = 0;
    while (first < rows && tally.open()) {
        int count = lesser((i64)lesser(64, rows - first), tally.limit - tally.spent);
        const u64* tile = genomes + first * words;
        evaluate_tile(f, Tile{staged, columns, hits, amounts, sums}, tile, count, words);
        Pack least = spread(WORST);
        PACKED(i, count) {
            store(fitness + first + i, load(sums + i, PACK), count - i);
            least = lesser(least, load(sums + i, count - i, least));
        }
        if (vote(which_less(least, spread(tally.best)))) {
            barrier();
            for (int i = 0; i < count && tally.open(); i++)
                tally.count(sums[i], [&](int w) { return tile[i * words + w]; });
        } else
            tally.spent += count;
        first += count;
    }
    fill(fitness + first, WORST, n - first);
    tally.save();
}
