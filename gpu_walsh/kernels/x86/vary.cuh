// Crossover and mutation, a pack at a time.
#pragma once
#include "random.cuh"

#ifdef X86_PACKS

// Genomes of one or two words, several pairs to a pack. Fathers are read in reverse, and the children woven into rows.
template <class Breed>
INLINE void breed_narrow_pairs(
    u64* children, const u64* parents, const Random& random, int first, int made, int n, int words, Breed breed
) {
    auto with_width = [&](int shift) INLINED {
        Pack pair = ramp() >> shift, word = ramp() & shift;
        Pack woven = (pair >> 1 << shift) + word + (pair & 1) * PACK;
        for (int p = 0, pairs = (made + 1) / 2; p < pairs; p += PACK >> shift) {
            int count = lesser(PACK >> shift, pairs - p), left = (made - 2 * p) << shift;
            Pack mother = load(parents + (p << shift), count << shift);
            Pack father = load(parents + ((n - p - count) << shift), count << shift);
            father = pick(father, father, (count - 1 - pair) * (1 << shift) + word);
            breed(random.at(first + p, pair), word, mother, father);
            store(children + (2 * p << shift), pick(mother, father, woven), left);
            store(children + (2 * p << shift) + PACK, pick(mother, father, woven + PACK / 2), left - PACK);
        }
    };
    if (words == 1) with_width(0);
    else with_width(1);
}

// Three short loops overlap their rounds better than one long one.
template <class Place, class Aim> INLINE void toggle_in_batches(u64* mutants, i64 toggles, Place place_of, Aim aim) {
    alignas(64) double places[128];
    alignas(64) i64 targets[128];
    alignas(64) u64 masks[128];
    for (i64 first = 0; first < toggles; first += 128) {
        int count = lesser(128ll, toggles - first);
        PACKED(t, count) store(places + t, place_of(first + t), PACK);
        PACKED(t, count) {
            Pack target;
            Bits mask = aim(load_reals(places + t, PACK), target);
            store(targets + t, target, PACK);
            store(masks + t, ramp() < count - t ? mask : Bits{}, PACK);
        }
        PACKED(t, count) unrolled<PACK>([&](int k) { mutants[targets[t + k]] ^= masks[t + k]; });
    }
}

#endif
