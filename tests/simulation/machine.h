// The simulated GPU's program and threads. ptx.py writes the program, and reads the two enums from this file.
#pragma once
#include <cstdint>

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i64 = int64_t;

enum Op : u8 {
    MOV, CVT, PACK, UNPACK, ADD, SUB, MUL, MAD, MUL_WIDE, MUL_HI, DIV, REM, MIN, MAX, NEG, ABS, FMA, RCP, SQRT, COPYSIGN,
    AND, OR, XOR, NOT, SHL, SHR, SHF_L, SHF_R, BFE, BFI, PRMT, POPC, CLZ, BREV, BFIND, SETP, SELP,
    LD, ST, ATOM_ADD, ATOM_XOR, BRA, RET, BAR_BLOCK, BAR_WARP, BALLOT, SHFL_IDX, SHFL_BFLY
};

enum Space : u8 { GLOBAL, READ_ONLY, SHARED, PRIVATE };

struct Type {
    char kind;  // u, s or f, as in PTX. Bits and predicates count as u.
    u8 bits;
};

struct Instruction {
    Op op;
    Type type, from;
    u8 mode;    // A Space; a way of rounding; or the outcomes that satisfy a comparison: <, =, >, unordered.
    u8 cost;    // In warp instructions.
    u8 negate;  // The instruction runs unless its guard equals this.
    int32_t guard, line, operands[5];  // All are registers. Constants have registers of their own.
    int32_t offset;                    // Of an address, or the target of a branch.
};

struct Kernel {
    const char* name;
    const Instruction* code;
    const u64* registers;  // Their first values.
    int32_t register_count, parameter_count, static_shared, ours;
};

// The first registers. One for the address of each parameter follows them.
enum Special { THREAD, THREADS, BLOCK, BLOCKS, LOCAL, SHARED_BASE, PARAMETERS };

struct Thread {
    u64* registers;
    int number, next;  // The instruction that it has stopped at.
    u64 cost;
    bool waiting, done;
};

void report(const char* fault, int line, int other_line = 0);
char* checked(const Thread& thread, u64 address, int size, Op op, Space space, int line);
void run_until_it_must_wait(const Kernel& kernel, Thread& thread);
