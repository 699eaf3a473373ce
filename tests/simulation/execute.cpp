// One thread's instructions, as the PTX manual defines them.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "machine.h"

using i128 = __int128;

static u64 narrowed(u64 value, Type type) {
    int spare = 64 - type.bits;
    return type.kind == 's' ? (i64)(value << spare) >> spare : value << spare >> spare;
}

static i128 integer(u64 value, Type type) {
    return type.kind == 's' ? (i128)(i64)narrowed(value, type) : (i128)narrowed(value, type);
}

template <class To, class From> static To same_bits(From value) {
    To same = 0;
    std::memcpy(&same, &value, std::min(sizeof same, sizeof value));
    return same;
}

static double real(u64 value, Type type) { return type.bits == 32 ? same_bits<float>(value) : same_bits<double>(value); }
static u64 encoded(double value, Type type) { return type.bits == 32 ? same_bits<u64>((float)value) : same_bits<u64>(value); }
static u64 ones(u64 count) { return count >= 64 ? ~0ull : (1ull << count) - 1; }

static u64 converted(const Instruction& in, u64 value) {
    if (in.from.kind != 'f') {
        i128 whole = integer(value, in.from);
        return in.type.kind == 'f' ? encoded(in.from.kind == 's' ? (double)(i64)whole : (double)(u64)whole, in.type) : whole;
    }
    double x = real(value, in.from);
    const double rounded[] = {x, std::rint(x), std::trunc(x), std::floor(x), std::ceil(x)};
    x = rounded[in.mode];
    if (in.type.kind == 'f') return encoded(x, in.type);
    i128 most = ones(in.type.bits - (in.type.kind == 's')), least = in.type.kind == 's' ? -most - 1 : 0;
    return x != x ? 0 : std::clamp((i128)std::clamp(x, -0x1p70, 0x1p70), least, most);
}

template <class T> static bool satisfies(u8 outcomes, T a, T b) { return outcomes >> (a < b ? 0 : a == b ? 1 : a > b ? 2 : 3) & 1; }

static u64 on_reals(const Instruction& in, u64 first, u64 second, u64 third) {
    double a = real(first, in.type), b = real(second, in.type), result;
    switch (in.op) {
        case SETP: return satisfies(in.mode, a, b);
        case ADD: result = a + b; break;
        case SUB: result = a - b; break;
        case MUL: result = a * b; break;
        case DIV: result = a / b; break;
        case MIN: result = std::fmin(a, b); break;
        case MAX: result = std::fmax(a, b); break;
        case NEG: result = -a; break;
        case ABS: result = std::fabs(a); break;
        case RCP: result = 1 / a; break;
        case SQRT: result = std::sqrt(a); break;
        case COPYSIGN: result = std::copysign(b, a); break;
        default: result = std::fma(a, b, real(third, in.type));
    }
    return encoded(result, in.type);
}

static u64 permuted_bytes(u64 bytes, u64 choices) {
    u64 result = 0;
    for (int k = 0; k < 4; k++, choices >>= 4) {
        u8 byte = bytes >> 8 * (choices & 7);
        result |= (u64)(u8)(choices & 8 ? -(byte >> 7) : byte) << 8 * k;
    }
    return result;
}

static u64 reversed(u64 value, int bits) {
    u64 result = 0;
    for (int k = 0; k < bits; k++) result |= (value >> k & 1) << (bits - 1 - k);
    return result;
}

static u64 on_integers(const Instruction& in, u64 a, u64 b, u64 c, u64 d) {
    Type type = in.type;
    switch (in.op) {
        case ADD: return a + b;
        case SUB: return a - b;
        case MUL: return a * b;
        case MAD: return a * b + c;
        case AND: return a & b;
        case OR: return a | b;
        case XOR: return a ^ b;
        case NOT: return ~a;
        case NEG: return -a;
        case SHL: return (u32)b >= 64 ? 0 : a << (u32)b;
        case SHF_L: return (b << 32 | (u32)a) << (c & 31) >> 32;
        case SHF_R: return (b << 32 | (u32)a) >> (c & 31);
        case BFI: return (b & ~(ones((u8)d) << (u8)c)) | (a & ones((u8)d)) << (u8)c;
        case PRMT: return permuted_bytes(b << 32 | (u32)a, c);
        case BREV: return reversed(a, type.bits);
        default: break;
    }
    i128 x = integer(a, type), y = integer(b, type);
    switch (in.op) {
        case SETP: return satisfies(in.mode, x, y);
        case MUL_HI: return (u64)((unsigned __int128)x * y >> type.bits) + c;
        case DIV: return y ? x / y : -1;
        case REM: return y ? x % y : -1;
        case MIN: return std::min(x, y);
        case MAX: return std::max(x, y);
        case ABS: return x < 0 ? -x : x;
        case SHR: return x >> std::min((u32)b, 64u);
        case BFE: return (u8)c ? narrowed(x >> (u8)b, {type.kind, (u8)c}) : 0;
        case POPC: return __builtin_popcountll(x);
        case CLZ: return x ? __builtin_clzll(x) - 64 + type.bits : type.bits;
        default: return x ? (in.mode ? __builtin_clzll(x) - 64 + type.bits : 63 - __builtin_clzll(x)) : ~0u;  // BFIND.
    }
}

static void access_memory(const Instruction& in, Thread& thread) {
    u64 *r = thread.registers, value = r[in.operands[2]], old = 0;
    int size = in.type.bits / 8;
    char* place = checked(thread, r[in.operands[1]] + in.offset, size, in.op, (Space)in.mode, in.line);
    std::memcpy(&old, place, size);
    value = in.op == ATOM_ADD ? old + value : in.op == ATOM_XOR ? old ^ value : value;
    if (in.op != LD) std::memcpy(place, &value, size);
    if (in.op != ST) r[in.operands[0]] = narrowed(old, in.type);
}

void run_until_it_must_wait(const Kernel& kernel, Thread& thread) {
    for (u64* r = thread.registers;; thread.next++) {
        const Instruction& in = kernel.code[thread.next];
        thread.cost += in.cost;
        if ((r[in.guard] & 1) == in.negate) continue;
        u64 &result = r[in.operands[0]], a = r[in.operands[1]], b = r[in.operands[2]], c = r[in.operands[3]];
        switch (in.op) {
            case MOV: result = a; break;
            case SELP: result = c & 1 ? a : b; break;
            case PACK: result = narrowed(a, in.type) | narrowed(b, in.type) << in.type.bits; break;
            case UNPACK: result = narrowed(a >> in.offset, in.type); break;
            case CVT: result = narrowed(converted(in, a), in.type); break;
            case MUL_WIDE: result = narrowed(a, in.type) * narrowed(b, in.type) + c; break;
            case LD: case ST: case ATOM_ADD: case ATOM_XOR: access_memory(in, thread); break;
            case BRA: thread.next = in.offset - 1; break;
            case RET: thread.done = true; return;
            case BAR_BLOCK: case BAR_WARP: case BALLOT: case SHFL_IDX: case SHFL_BFLY: thread.waiting = true; return;
            default:
                result = in.type.kind == 'f' ? on_reals(in, a, b, c) : narrowed(on_integers(in, a, b, c, r[in.operands[4]]), in.type);
        }
    }
}
