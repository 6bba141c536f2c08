/* What every kernel does on entry: carve its scratch, and turn denormals off. */
#ifndef EV_KERNEL_H
#define EV_KERNEL_H

#include <stdbool.h>

#include "edgevoice.h"
#include "vector.h"

#define MAX_FRAMES (1 << 30)

INLINE bool within(int64_t value, int64_t lowest, int64_t highest) { return lowest <= value && value <= highest; }

/* Take every piece first, then ask scratch_suffices() before touching any of them. */
typedef struct {
    ev_scratch *scratch;
    uintptr_t next;
} arena;

INLINE arena open_arena(ev_scratch *scratch) {
    scratch->needed_bytes = sizeof(vec);
    return (arena){scratch, ((uintptr_t)scratch->memory + sizeof(vec) - 1) & ~(uintptr_t)(sizeof(vec) - 1)};
}

INLINE vec *take_vectors(arena *from, size_t count) {
    vec *piece = (vec *)from->next;
    from->next += count * sizeof(vec);
    from->scratch->needed_bytes += count * sizeof(vec);
    return piece;
}

INLINE float *take_floats(arena *from, size_t count) {
    return (float *)take_vectors(from, (count + LANES - 1) / LANES);
}

INLINE bool scratch_suffices(const arena *from) {
    return from->scratch->needed_bytes <= from->scratch->capacity_bytes;
}

#if defined(__aarch64__)
#define FLUSH_TO_ZERO_BITS (1u << 24)
INLINE uint64_t float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
INLINE void set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
#define FLUSH_TO_ZERO_BITS 0x8040u
INLINE uint64_t float_mode(void) { return __builtin_ia32_stmxcsr(); }
INLINE void set_float_mode(uint64_t mode) { __builtin_ia32_ldmxcsr((uint32_t)mode); }
#endif

INLINE void restore_float_mode(const uint64_t *mode) { set_float_mode(*mode); }

/* Fading audio and tiny probabilities are slow as denormals. The caller's mode returns when the scope ends. */
#define FLUSH_DENORMALS()                                                       \
    uint64_t callers_mode __attribute__((cleanup(restore_float_mode))) = float_mode(); \
    set_float_mode(callers_mode | FLUSH_TO_ZERO_BITS)

#endif
