// Builds move.cuh's Touches by a counting sort. Parallel over a function's factors.
#include "problem.cuh"

// `start` is all zeros on entry. A variable's factors come in any order, since their changes are only summed.
KERNEL list_touches(
    Problem problem,
    i64 function,        // [runs]
    i64 first_variable,  // [runs]
    Out<u64> start,      // [variable_ends]
    Out<i32> factors,    // [all_links]
    Out<i32> partners,   // [quadratic_links]
    Out<i64> couplings,  // [quadratic_links]
    int quadratic
) {
    Function f(problem, function);
    if (f.factors == 0) return;
    u64* ends = start + first_variable + 1;
    auto each_link = [&](auto visit) {
        EACH(j, f.factors)
            for (i64 at = f.link_start[j]; at < f.link_start[j + 1]; at++) visit(j, ends + variable_of(f.links[at]));
        barrier();
    };
    each_link([](int, u64* end) { atomic_increment(end); });
    u64 total = f.link_start[0];
    TOGETHER(v, f.bits) {
        u64 count = v < f.bits ? ends[v] : 0, reach = total + scan_lanes(count);
        if (v < f.bits) ends[v] = reach - count;
        total = from_lane(reach, LANES - 1);
    }
    barrier();
    each_link([&](int j, u64* end) {
        u64 place = atomic_increment(end);
        factors[place] = j;
        if (!quadratic) return;
        int own = end - ends, first = variable_of(f.links[f.link_start[j]]), last = variable_of(f.links[f.link_start[j + 1] - 1]);
        partners[place] = first == last ? f.bits : first + last - own;
        couplings[place] = f.values[f.value_start[j]];
    });
}
