#include "device/processors.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <sched.h>
#include <unistd.h>
#endif

#include "math/portable.h"

static int allowed_processors(void) {
#ifdef _WIN32
    DWORD_PTR process, system;
    if (GetProcessAffinityMask(GetCurrentProcess(), &process, &system) && process != system)
        return __builtin_popcountll(process);
    return (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
#else
#ifdef __linux__
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof(mask), &mask) == 0)
        return CPU_COUNT(&mask);
#endif
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
#endif
}

// A container shows all of its host's processors, and is throttled if it runs on more than its
// share. The file holds "QUOTA PERIOD", or "max PERIOD".
static int processor_quota(void) {
    double share = 0;
#ifdef __linux__
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    char line[64], *rest;
    if (file && fgets(line, sizeof(line), file)) {
        const double quota = strtod(line, &rest), period = strtod(rest, NULL);
        share = period > 0 ? quota / period : 0;
    }
    if (file)
        (void)fclose(file);
#endif
    return share > 0 && share < INT_MAX ? (int)ceil(share) : INT_MAX;
}

int uf_processor_count(void) {
    return uf_max(uf_min(allowed_processors(), processor_quota()), 1);
}

UnfleckIsa uf_processor_isa(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
        const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
        return wide ? UNFLECK_ISA_AVX512 : UNFLECK_ISA_AVX2;
    }
#endif
    return UNFLECK_ISA_BASELINE;
}
