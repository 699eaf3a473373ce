// xp.power in an unfused step.
#include "power.cuh"

KERNEL powers(
    In<double> bases,      // [runs, n]
    In<double> exponents,  // [runs, n]
    Out<double> found,     // [runs, n]
    int n
) {
    EACH(i, n) found[i] = real_power(bases[i], exponents[i]);
}
