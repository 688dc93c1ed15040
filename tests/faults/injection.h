// Faults on demand. This folder's program links libtern.a with the linker's --wrap, so Tern's own
// calls of the functions in injection.cpp come here first.
#ifndef TERN_TESTS_FAULTS_INJECTION_H
#define TERN_TESTS_FAULTS_INJECTION_H

#include <atomic>
#include <functional>

struct Allocations {
    std::atomic<long> made{0}, live{0};
    std::atomic<long> failing{-1}; // the value of `made` at which one fails
};
extern Allocations allocations;

// Called before each change to a file, and in the middle of each write. It returns the errno with
// which that call fails, or 0.
extern std::function<int()> before_file_change;

// What CUDA is to report in place of this machine's state.
struct PretendedGpu {
    int driver_version = 99000, capability = 90;
    enum { NONE, OLD_DRIVER, HIDDEN, BUSY, FULL, NO_CODE } trouble = NONE;
};
extern const PretendedGpu *pretended_gpu;

#endif
