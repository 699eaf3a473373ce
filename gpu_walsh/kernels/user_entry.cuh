// What follows a user's C: it counts the faults, and on the CPU survives a crash.
#pragma once

INLINE void count_fault(u64* faults, int fault) {
    if (fault != user::HALTED) atomic_increment(faults + fault);
    if (fault % user::FAULTS == user::ENDLESS) atomic_increment(faults);
}

// `context` is the table of faults. Its first entry tells all threads to give up.
INLINE double value_of(String x, const i64*, i64 context) {
    u64* faults = (u64*)context;
    int fault = user::is_halted(faults) ? user::HALTED : 0;
    double y = fault ? 0 : user::function({{x.words, STRING_BITS}, faults, fault}, faults, fault);
    if (!fault && rank_of_cost(y) <= OUT_OF_RANGE) fault = user::NO_NUMBER;
    if (!fault) return y;
    count_fault(faults, fault);
    return same_bits<double>(INFINITE + 1);
}

#ifndef __CUDACC__
#include <signal.h>

// A stray pointer, or arrays too large for the stack, would otherwise take Python with them.
namespace guard {

struct Thread {
    void* landing[5];
    volatile bool inside, has_left;
    bool has_stack;
    char stack[1 << 16];
};
static __thread Thread thread;
static struct sigaction earlier[NSIG];

static void on_signal(int number, siginfo_t* information, void* context) {
    if (thread.inside) __builtin_longjmp(thread.landing, 1);
    if (earlier[number].sa_flags & SA_SIGINFO) return earlier[number].sa_sigaction(number, information, context);
    sigaction(number, earlier + number, 0);  // It is not ours. The instruction is tried again, and meets its own fate.
}

__attribute__((constructor)) static void install() {
    struct sigaction action = {};
    action.sa_sigaction = on_signal, action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    for (int number : numbers) sigaction(number, &action, earlier + number);
}

}

void user::leave(u64* faults, int code) {
    count_fault(faults, code);
    guard::thread.has_left = true;
    __builtin_longjmp(guard::thread.landing, 1);
}

extern "C" void guarded_formula(
    i64* fitness, const u64* rows, int count, int stride, int bits, const i32* links, int link_count, const i64* data,
    u64* room, i64 context
) {
    guard::Thread* volatile own = &guard::thread;
    if (!own->has_stack) {
        stack_t stack = {};
        stack.ss_sp = own->stack, stack.ss_size = sizeof own->stack;
        own->has_stack = !sigaltstack(&stack, 0);
    }
    if (__builtin_setjmp(own->landing)) {
        if (!own->has_left) count_fault((u64*)context, user::CRASHED);
        for (int i = 0; i < count; i++) fitness[i] = NOT_A_NUMBER;
    } else {
        own->inside = true, own->has_left = false;
        Formula* volatile apart = formula;  // Its frame must not become part of this one.
        apart(fitness, rows, count, stride, bits, links, link_count, data, room, context);
    }
    own->inside = false;
}
#endif
