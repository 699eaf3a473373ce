// Runs CUDA source on the CPU: a warp is 32 fibers, which take turns from one collective to the next.
// A lane runs as far ahead of the others as CUDA would allow, so a missing barrier changes the result.
#undef _FORTIFY_SOURCE  // Its longjmp refuses to change stacks.
#include <setjmp.h>
#include <string.h>
#include <ucontext.h>

#include <utility>

#define __CUDACC__
#define __device__
#define __global__
#define __shared__
#define __forceinline__ inline

static struct { unsigned x; } threadIdx, blockIdx, blockDim;
unsigned long long shared_memory[48 * 1024 / 8 + 8];

namespace warp {
enum Stop { FINISHED = 1, BARRIER, VOTE, SHUFFLE };
static jmp_buf scheduler, paused[32];
static char stacks[32][1 << 16];
static unsigned long long offered[32], published[32];
static Stop stopped[32];
static void (*body)(const long long*);
static const long long* arguments;

static void wait(Stop why, unsigned long long value) {
    unsigned lane = threadIdx.x % 32;
    stopped[lane] = why, offered[lane] = value;
    if (!_setjmp(paused[lane])) _longjmp(scheduler, 1);
}

static void begin() {
    body(arguments);
    wait(FINISHED, 0);
}

static void resume(unsigned lane, bool started) {
    if (_setjmp(scheduler)) return;
    if (started) _longjmp(paused[lane], 1);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stacks[lane], 0, sizeof stacks[lane]};
    makecontext(&context, begin, 0);
    setcontext(&context);
}

// False if the lanes part ways: some wait at a collective that others do not reach.
static bool run(unsigned first_thread, bool backwards) {
    for (bool started = false;; started = true) {
        for (unsigned turn = 0; turn < 32; turn++) {
            threadIdx.x = first_thread + (backwards ? 31 - turn : turn);
            resume(threadIdx.x % 32, started);
        }
        for (Stop why : stopped)
            if (why != stopped[0]) return false;
        if (stopped[0] == FINISHED) return true;
        memcpy(published, offered, sizeof offered);
    }
}

// Returns 0, or 1 for lanes that parted ways, or 2 for a write past the shared memory.
static int launch(decltype(body) kernel, const long long* values, int blocks, int threads, int bytes, int backwards) {
    body = kernel, arguments = values, blockDim.x = threads;
    for (int block = 0; block < blocks; block++) {
        blockIdx.x = backwards ? blocks - 1 - block : block;
        memset(shared_memory, 0xA5, bytes + 64);
        for (int first = 0; first < threads; first += 32)
            if (!run(first, backwards)) return 1;
        for (int i = 0; i < 64; i++)
            if (((unsigned char*)shared_memory)[bytes + i] != 0xA5) return 2;
    }
    return 0;
}

template <class... A, size_t... I>
void unpack(void (*kernel)(A...), const long long* values, std::index_sequence<I...>) {
    kernel(values[I]...);
}
template <class... A> void call(void (*kernel)(A...), const long long* values) {
    unpack(kernel, values, std::index_sequence_for<A...>{});
}
template <class... A> int arity(void (*)(A...)) { return sizeof...(A); }
}  // namespace warp

#define LAUNCHER(kernel)                                                                                        \
    extern "C" int launch_##kernel(const long long* v, int count, int blocks, int threads, int bytes, int order) { \
        if (count != warp::arity(kernel)) return 3;                                                             \
        return warp::launch([](const long long* a) { warp::call(kernel, a); }, v, blocks, threads, bytes, order); \
    }

static void __syncwarp() { warp::wait(warp::BARRIER, 0); }

static unsigned __ballot_sync(unsigned, bool yes) {
    warp::wait(warp::VOTE, yes);
    unsigned votes = 0;
    for (int lane = 0; lane < 32; lane++) votes |= (unsigned)warp::published[lane] << lane;
    return votes;
}

template <class T> T __shfl_sync(unsigned, T value, int source) {
    warp::wait(warp::SHUFFLE, value);
    return (T)warp::published[source & 31];
}

static int __popc(unsigned x) { return __builtin_popcount(x); }
static int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
static int __ffsll(long long x) { return __builtin_ffsll(x); }
static int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
template <class T> T atomicAdd(T* to, T amount) { return (*to += amount) - amount; }
template <class T> void atomicXor(T* to, T bits) { *to ^= bits; }
