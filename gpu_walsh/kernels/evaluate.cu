// Whole populations, 64 genomes (a tile) at a time. Parallel over the tile's genomes, whose sums stay in
// registers while the function's terms stream past.
#include "factors.cuh"
#include "ledger.cuh"
#include "lookup.cuh"
#include "x86/affine.cuh"

#ifndef HAS_GFNI
// Adds each weight to the genomes on which its mask has odd parity.
template <int PACKS, bool ONE_WORD> INLINE void add_odd_terms(Pack* sum, const Function& f, const Tile& tile) {
    Pack low[PACKS];
    tile.read<PACKS>(low, tile.stride, 0);
    if constexpr (LANES > 1 && ONE_WORD) {  // A warp fetches 32 terms at once, and does not wait for memory at each.
        struct alignas(16) Term { i64 mask, weight; };
        Term* terms = (Term*)tile.hits;
        TOGETHER(own, f.terms) {
            Term term = own < f.terms ? Term{(i64)f.masks[own], f.weights[own]} : Term{};
            barrier();
            terms[lane()] = term;
            barrier();
            ROLLED for (int t = 0; t < lesser(LANES, f.terms - own + lane()); t += 4)
                unrolled<4>([&](int more) {
                    Term next = terms[t + more];
                    unrolled<PACKS>([&](int k) { add_if_odd(sum[k], low[k] & next.mask, spread(next.weight)); });
                });
        }
    } else
        ROLLED for (int t = 0; t < f.terms; t++) {
            const u64* mask = f.masks + (ONE_WORD ? t : (i64)t * f.mask_words);
            Pack bits[PACKS];
            unrolled<PACKS>([&](int k) { bits[k] = low[k] & (i64)mask[0]; });
            ROLLED for (int w = 1; !ONE_WORD && w < f.words; w++)
                unrolled<PACKS>([&](int k) { bits[k] ^= pack_of(tile.words + 64 * w, k) & (i64)mask[w]; });
            unrolled<PACKS>([&](int k) { add_if_odd(sum[k], bits[k], spread(f.weights[t])); });
        }
}
#endif

// Σ w·(−1)^parity(x & mask) = Σ w − 2·Σ (w where the parity is odd).
template <int PACKS> INLINE void sum_terms(const Function& f, const Tile& tile) {
    Pack sum[PACKS] = {};
    if (f.mask_words == 1) add_odd_terms<PACKS, true>(sum, f, tile);
    else add_odd_terms<PACKS, false>(sum, f, tile);
    i64 *sums = tile.sums, all_even = f.all_even;
    unrolled<PACKS>([&](int k) { pack_of(sums, k) = all_even - (sum[k] + sum[k]); });
}

// Fills tile.sums.
BULKY void evaluate_tile(const Function& f, const Tile& tile) {
    barrier();
#ifndef DENSE_ONLY
    if (f.is_formula()) {
        f.formula_of_rows(tile.sums, tile.genomes, tile.count, tile.stride, tile.literals);
        return barrier();
    }
#endif
    // Dense terms on narrow genomes read them where they lie.
    if (f.factors || f.mask_words > 1 || tile.stride > 2) tile.stage(f.words);
    if (f.terms) with_packs(tile.count, [&](auto packs) INLINED { sum_terms<decltype(packs)::value>(f, tile); });
    else fill(tile.sums, f.all_even, 64);
#ifndef DENSE_ONLY
    if (f.factors && f.kind == TABLE) add_tables(f, tile);
    else if (f.factors) add_sparse(f, tile);
#endif
}

// Values in the problem's own units, outside any run.
KERNEL values(
    Problem problem,
    i64 function,       // [runs]
    double scale,       // [runs]
    In<u64> genomes,    // [runs, n, words]
    Out<double> found,  // [runs, n]
    Out<u64> staged,    // scratch[words, 64]
    Out<u64> literals,  // scratch[words, 128]
    Out<u64> hits,      // scratch[64]
    Out<i64> sums,      // scratch[64]
    int n, int words
) {
    Function f(problem, function);
    union { double number; u64 bits; } pattern{scale};
    bool power_of_two = pattern.bits << 12 == 0;  // Then multiplying is exact too, and much quicker.
    double reciprocal = 1 / scale;
    for (int first = 0; first < n; first += 64) {
        int count = lesser(64, n - first);
        evaluate_tile(f, Tile{genomes + (i64)first * words, count, words, staged, literals, hits, sums});
        // Adding 0 turns −0 into 0.
        if (f.is_formula()) EACH(i, count) found[first + i] = cost_of_rank(sums[i]) / scale + 0.0;
        else PACKED(i, count) {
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
    i64 function,       // [runs]
    i64 wanted,         // [runs]
    In<u64> genomes,    // [runs, n, words]
    Out<i64> fitness,   // [runs, n]
    Out<u64> memo,      // [runs, memo_size]
    Out<u64> staged,    // scratch[words, 64]
    Out<u64> literals,  // scratch[words, 128]
    Out<u64> hits,      // scratch[64]
    Out<i64> sums,      // scratch[64]
    int memo_size, int n, int words
) {
    Function f(problem, function);
    Tally tally(ledger);
    int rows = lesser(greater(wanted, 0ll), (i64)n), first = 0;
    while (first < rows && tally.open()) {
        int count = lesser((i64)lesser(64, rows - first), tally.limit - tally.spent);
        const u64* tile = genomes + first * words;
        Pack least = spread(WORST);
        if (Lookup::suits(f, memo_size)) {
            Lookup lookup(f, memo);
            barrier();
            EACH(i, count) {
                i64 value = f.all_even - 2 * lookup.odd_weights(tile[i * words]);
                fitness[first + i] = sums[i] = value;
                least = lesser(least, spread(value));
            }
        } else {
            evaluate_tile(f, Tile{tile, count, words, staged, literals, hits, sums});
            PACKED(i, count) {
                store(fitness + first + i, load(sums + i, PACK), count - i);
                least = lesser(least, load(sums + i, count - i, least));
            }
        }
        i64 before = tally.spent;
        if (vote(which_less(least, spread(tally.best)))) {  // Visits each row that beats all before it.
            barrier();
            PACKED_TOGETHER(i, count) {
                Pack own = load(sums + i, count - i, spread(WORST));
                while (u32 better = tally.open() ? all_flags(which_less(own, spread(tally.best))) : 0) {
                    int row = i - lane() + lowest_bit(better);
                    tally.spent = before + row;
                    tally.count(sums[row], [&](int w) { return tile[row * words + w]; });
                }
            }
        }
        tally.spent = lesser(before + count, tally.limit);
        first += count;
    }
    fill(fitness + first, WORST, n - first);
    tally.save();
}
