// The CUDA calls that CuPy makes, on a simulated GPU: its memory, a race detector, and the order of its threads.
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "machine.h"

extern "C" {
// gpu.py reads and sets these.
i64 gpus, driver_error, backwards, memory = 1ll << 31, largest = 1ll << 31, launches, reads, instructions;
char faults[4096];
}

// ---- Memory. The first part of the arena is the shared memory of the block that is running.

constexpr u64 ARENA = 1ull << 33, SHARED_SIZE = 1 << 17, GAP = 512;
constexpr u8 GARBAGE = 0xA5;

// The last write of 4 bytes, and the reads since. An epoch is the time between two of a warp's barriers.
struct History {
    u32 write_launch, write_warp, write_epoch, read_epoch, readers, read_only_launch;
    int write_line, read_line;
    u8 writer, atomic;
};

static void* reserve(u64 size) { return mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); }

static char* const arena = (char*)reserve(ARENA);
static History* const histories = (History*)reserve(ARENA / 4 * sizeof(History));
static std::map<u64, u64> allocations;
static u64 used, shared_size, recent_start, recent_end;
static const Kernel* running;
static u32 launch, warp, epoch;
static thread_local int device;

void report(const char* fault, int line, int other_line) {
    std::string text = std::string(running->name) + ": " + fault + " at line " + std::to_string(line);
    text += (other_line ? " and " + std::to_string(other_line) : "") + "\n";
    if (!strstr(faults, text.c_str()) && strlen(faults) + text.size() < sizeof faults) strcat(faults, text.c_str());
}

static bool is_allocated(u64 address, int size) {
    if (address - (u64)arena < SHARED_SIZE) return address - (u64)arena + size <= shared_size;
    if (address < recent_start || address + size > recent_end) {
        auto after = allocations.upper_bound(address);
        if (after == allocations.begin()) return false;
        recent_start = std::prev(after)->first, recent_end = recent_start + std::prev(after)->second;
    }
    return address + size <= recent_end;
}

static void look_for_a_race(History& past, bool shared, int lane, Op op, Space space, int line) {
    bool atomic = op == ATOM_ADD || op == ATOM_XOR;
    if (past.write_launch == launch && !(atomic && past.atomic)) {
        if (past.write_warp != warp && !shared) report("two warps use one word", past.write_line, line);
        if (past.write_epoch == epoch && past.writer != lane) report("race after a write", past.write_line, line);
        if (space == READ_ONLY) report("a cached read of a word that was written", past.write_line, line);
    }
    if (op == LD) {
        past.readers = (past.read_epoch == epoch ? past.readers : 0) | 1u << lane;
        past.read_epoch = epoch, past.read_line = line;
        if (space == READ_ONLY) past.read_only_launch = launch;
        return;
    }
    if (past.read_only_launch == launch) report("a write to a word that was cached", past.read_line, line);
    if (past.read_epoch == epoch && past.readers & ~(1u << lane)) report("race after a read", past.read_line, line);
    past.write_launch = launch, past.write_warp = warp, past.write_epoch = epoch;
    past.writer = lane, past.write_line = line, past.atomic = atomic;
}

char* checked(const Thread& thread, u64 address, int size, Op op, Space space, int line) {
    static u64 nowhere;
    if (space == PRIVATE || address - thread.registers[LOCAL] < 1024) return (char*)address;
    if (space == SHARED) address = (u64)arena + (u32)address;
    if (address % size) report("misaligned access", line);
    if (!is_allocated(address, size)) return report("access out of bounds", line), (char*)&nowhere;
    u64 offset = address - (u64)arena;
    for (int part = 0; running->ours && size >= 4 && part < size; part += 4)
        look_for_a_race(histories[(offset + part) / 4], offset < SHARED_SIZE, thread.number % 32, op, space, line);
    return (char*)address;
}

// ---- Threads. Each lane runs alone until it must wait for the others, which is the order most likely to show a fault.

// Carries out the barrier, vote or shuffle at which a warp's lanes wait. False if there is none.
static bool meet(Thread* lanes, int count) {
    Thread* first = std::find_if(lanes, lanes + count, [](Thread& lane) { return lane.waiting; });
    if (first == lanes + count || running->code[first->next].op == BAR_BLOCK) return false;
    const Instruction& in = running->code[first->next];
    u32 members = first->registers[in.operands[4]], offers[32] = {}, votes = 0;
    for (int k = 0; k < count; k++) {
        if (!(members >> k & 1)) continue;
        if (!lanes[k].waiting || lanes[k].next != first->next) return report("lanes diverge", in.line), false;
        offers[k] = lanes[k].registers[in.operands[1]];
        votes |= (offers[k] & 1) << k;
    }
    for (int k = 0; k < count; k++) {
        if (!(members >> k & 1)) continue;
        u64* own = lanes[k].registers;
        int source = (own[in.operands[2]] ^ (in.op == SHFL_BFLY ? k : 0)) & 31;
        if (in.op != BAR_WARP) own[in.operands[0]] = in.op == BALLOT ? votes : offers[source];
        lanes[k].waiting = false, lanes[k].next++;
    }
    epoch += in.op == BAR_WARP;
    return true;
}

// A warp takes as long as its slowest lane.
static void run_warp(Thread* lanes, int count) {
    epoch++;
    do {
        u64 slowest = 0;
        for (int k = 0; k < count; k++) {
            Thread& lane = lanes[backwards ? count - 1 - k : k];
            if (!lane.waiting && !lane.done) run_until_it_must_wait(*running, lane);
            slowest = std::max(slowest, lane.cost);
        }
        for (int k = 0; k < count; k++) lanes[k].cost = slowest;
    } while (meet(lanes, count));
}

static void run_block(u32 block, u32 blocks, u32 count, void** parameters) {
    static std::vector<u64> registers;
    alignas(64) static char local[1024][1024];
    std::vector<Thread> threads(count);
    registers.resize((u64)count * running->register_count);
    memset(arena, GARBAGE, shared_size);
    for (u32 number = 0; number < count; number++) {
        u64* own = &registers[(u64)number * running->register_count];
        std::copy_n(running->registers, running->register_count, own);
        own[THREAD] = number, own[THREADS] = count, own[BLOCK] = block, own[BLOCKS] = blocks;
        own[LOCAL] = (u64)local[number], own[SHARED_BASE] = (u64)arena;
        std::copy_n((u64*)parameters, running->parameter_count, own + PARAMETERS);
        threads[number] = {own, (int)number};
    }
    for (bool released = true; released;) {
        for (u32 first = 0; first < count; first += 32) {
            warp = block * 32 + first / 32;
            run_warp(&threads[first], std::min(32u, count - first));
        }
        released = false;
        for (Thread& thread : threads)
            if (thread.waiting && running->code[thread.next].op == BAR_BLOCK) thread.waiting = false, thread.next++, released = true;
    }
    for (u32 first = 0; first < count; first += 32) instructions += threads[first].cost;
}

// ---- The calls.

constexpr int INVALID = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, TO_HOST = 2, ON_DEVICE = 2;

extern "C" {

int cuLaunchKernel(Kernel* kernel, u32 x, u32 y, u32 z, u32 threads, u32 ty, u32 tz, u32 shared, void*, void** parameters, void*) {
    shared_size = shared + kernel->static_shared;
    if (!x || y * z * ty * tz != 1 || threads > 1024 || shared_size > 48 * 1024) return INVALID;
    running = kernel, launch++, launches++;
    for (u32 block = 0; block < x; block++) run_block(backwards ? x - 1 - block : block, x, threads, parameters);
    return 0;
}

int cudaMalloc(char** place, u64 size) {
    u64 start = (u64)arena + SHARED_SIZE;
    if (!allocations.empty()) start = (allocations.rbegin()->first + allocations.rbegin()->second + 2 * GAP) / GAP * GAP;
    if (used + size > memory || size > largest || start + size > (u64)arena + ARENA) return OUT_OF_MEMORY;
    *place = size ? (char*)memset((char*)start, GARBAGE, size) : nullptr;
    if (size) allocations[start] = size, used += size;
    return 0;
}

int cudaFree(void* place) {
    if (place) used -= allocations[(u64)place], allocations.erase((u64)place), recent_end = 0;
    return 0;
}

int cudaDeviceGetAttribute(int* value, int attribute, int) {
    enum { BLOCK_THREADS = 1, WARP_SIZE = 10, MULTIPROCESSORS = 16, MAJOR = 75 };
    *value = std::map<int, int>{{BLOCK_THREADS, 1024}, {WARP_SIZE, 32}, {MULTIPROCESSORS, 132}, {MAJOR, 9}}[attribute];
    return 0;
}

int cudaPointerGetAttributes(int* attributes, u64 address) {
    memset(attributes, 0, 24);
    attributes[0] = address - (u64)arena < ARENA ? ON_DEVICE : 0, attributes[1] = device;
    return 0;
}

int cudaMemcpy(void* to, void* from, u64 size, int kind) { return reads += kind == TO_HOST, memmove(to, from, size), 0; }
int cudaMemcpyAsync(void* to, void* from, u64 size, int kind) { return cudaMemcpy(to, from, size, kind); }
int cudaMemset(void* to, int value, u64 size) { return memset(to, value, size), 0; }
int cudaMemsetAsync(void* to, int value, u64 size) { return cudaMemset(to, value, size); }
int cudaHostAlloc(void** place, u64 size, int) { return *place = malloc(size), 0; }
int cudaFreeHost(void* place) { return free(place), 0; }
int cudaMemGetInfo(u64* free, u64* total) { return *free = memory - used, *total = memory, 0; }
int cudaGetDeviceCount(int* count) { return *count = gpus, driver_error ? driver_error : gpus ? 0 : NO_DEVICE; }
int cudaGetDevice(int* number) { return *number = device, 0; }
int cudaSetDevice(int number) { return device = number, 0; }
int cudaGetDeviceProperties(char* properties, int) { return strncpy(properties, "Simulated GPU", 1000), 0; }
int cudaDriverGetVersion(int* version) { return *version = 13000, 0; }
int cudaRuntimeGetVersion(int* version) { return *version = 13000, 0; }
int cudaStreamIsCapturing(void*, int* status) { return *status = 0; }
int cudaEventCreateWithFlags(u64* event) { return *event = 1, 0; }
int cuFuncGetAttribute(int* value, int attribute) { return *value = attribute ? 0 : 1024, 0; }
const char* cudaGetErrorName(int code) { return code == NO_DEVICE ? "cudaErrorNoDevice" : code == 35 ? "cudaErrorInsufficientDriver" : "cudaError"; }
const char* cudaGetErrorString(int) { return "simulated"; }
int cuGetErrorName(int code, const char** name) { return *name = cudaGetErrorName(code), 0; }
int cuGetErrorString(int code, const char** text) { return *text = cudaGetErrorString(code), 0; }
int do_nothing() { return 0; }  // Work is done when it is asked for, so there is nothing to wait for.
}
