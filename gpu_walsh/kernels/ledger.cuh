// The driver's books: evaluations spent, the best so far, and the log of improvements.
#pragma once
#include "bits.cuh"

BUNDLE Ledger {
    Out<i64> spent;     // [runs]
    Out<i64> limit;     // [runs]
    Out<i64> best;      // [runs]
    Out<u64> champion;  // [runs, champion_words]
    i64 target;         // [runs]
    i64 slot;           // [runs]
    Out<i64> log;       // [capacity, 3]
    Out<u64> logged;    // [1]
    i64 capacity;
    int champion_words;
    int bits;
};

// One run's entry while a kernel works on it. All lanes hold the same copy and make the same calls.
struct Tally {
    const Ledger& ledger;
    i64 spent, limit, best;

    INLINE explicit Tally(const Ledger& books)
        : ledger(books), spent(*books.spent), limit(*books.limit), best(*books.best) {}

    INLINE bool open() const { return spent < limit; }

    // Counts one evaluation, of the genome whose w-th word is word(w). Reaching the target closes the run.
    template <class Word> INLINE void count(i64 value, Word word) {
        spent++;
        if (value >= best) return;
        best = value;
        if (value <= ledger.target) limit = spent;
        EACH(w, ledger.champion_words) ledger.champion[w] = word(w) & bits_below(ledger.bits, w);
        if (lane() != 0) return;
        // Past the log's end only the count goes on: the driver sees it, and repeats the batch with more room.
        u64 row = atomic_increment(ledger.logged);
        if (row >= (u64)ledger.capacity) return;
        ledger.log[3 * row] = ledger.slot;
        ledger.log[3 * row + 1] = spent;
        ledger.log[3 * row + 2] = value;
    }

    INLINE void save() const {
        barrier();
        if (lane() != 0) return;
        *ledger.spent = spent;
        *ledger.limit = limit;
        *ledger.best = best;
    }
};
