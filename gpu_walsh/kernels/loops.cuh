// The CPU's counterpart of a CUDA grid: loops that call entry points for one run after another.
// A launch is its entry point, its own length, and the arguments. A step is a list of launches that ends in 0.
typedef long long i64;
extern "C" int sched_yield();
extern "C" long time(long*);

static void call(const i64* launch, i64 run, i64 later) {
    ((void (*)(const i64*, i64, i64))launch[0])(launch + 2, run, later);
}

extern "C" void each_run(const i64* launch) {
    for (i64 run = 0; run < launch[2]; run++) call(launch, run, 0);
}

// Threads claim blocks of runs, so one that wakes late takes fewer. counts[0] is claimed, and counts[8] done.
extern "C" void share_runs(const i64* launch, i64* counts, i64 block, i64 wait) {
    for (i64 first; (first = __atomic_fetch_add(counts, block, __ATOMIC_RELAXED)) < launch[2];) {
        for (i64 run = first; run < first + block && run < launch[2]; run++) call(launch, run, 0);
        __atomic_fetch_add(counts + 8, block, __ATOMIC_RELEASE);
    }
    while (wait && __atomic_load_n(counts + 8, __ATOMIC_ACQUIRE) < launch[2]) sched_yield();
}

// An array of the state, and where a run's slice of it lies during its steps. A list of them ends at a null `own`.
// With no `array`, it is a memo, whose first word starts at 0.
struct Part {
    char *own, *array;
    i64 size, changes;
};

// Takes each run through its steps. It pauses after a million evaluations or a second, and `at` holds the run and
// step to go on from.
extern "C" void replay(
    const i64* even, const i64* odd, const Part* parts, i64 steps, i64 streams, const i64* spent, const i64* limit,
    i64* at
) {
    long began = time(0);
    for (i64 &run = at[0], &step = at[1], evaluations = 0; run < even[2]; run++, step = 0) {
        if (spent[run] >= limit[run]) continue;
        for (const Part* part = parts; step == 0 && part->own; part++)
            if (part->array) __builtin_memcpy(part->own, part->array + run * part->size, part->size);
            else *(i64*)part->own = 0;
        for (; step < steps && spent[run] < limit[run]; step++) {
            if (evaluations > 1 << 20 || (step % 16 == 15 && time(0) != began)) return;
            i64 before = spent[run];
            for (const i64* launch = step & 1 ? odd : even; launch[0]; launch += launch[1])
                call(launch, run, step * streams);
            evaluations += spent[run] - before;
        }
        for (const Part* part = parts; step == steps && part->own; part++)
            if (part->changes) __builtin_memcpy(part->array + run * part->size, part->own, part->size);
    }
}
