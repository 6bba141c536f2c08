/* Which library the processor can run. Only the four-lane library is safe to ask. */
#include "edgevoice.h"
#include "vector.h"

int32_t ev_lane_count(void) { return LANES; }

#if defined(__aarch64__)

int32_t ev_processor_lane_count(void) { return 4; }

#else

/* __builtin_cpu_supports needs a constructor from the C runtime, which is not linked. */
#include <cpuid.h>

static int has_all(uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; }

int32_t ev_processor_lane_count(void) {
    const uint32_t ymm_state = 0x06, zmm_state = 0xe6;
    uint32_t eax, ebx, ecx, edx, saved_state;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA)) return 4;
    __asm__("xgetbv" : "=a"(saved_state), "=d"(edx) : "c"(0));
    if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx)) return 4;
    if (!has_all(ebx, bit_AVX2) || !has_all(saved_state, ymm_state)) return 4;
    return has_all(ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512VL) && has_all(saved_state, zmm_state) ? 16 : 8;
}

#endif
