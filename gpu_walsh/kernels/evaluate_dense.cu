// The evaluator for pools that have no factors. It needs half the registers, so a GPU keeps twice the runs going.
#define DENSE_ONLY
#include "evaluate.cu"
