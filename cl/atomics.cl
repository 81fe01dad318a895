// Atomic operations in a timed loop. `contention` consecutive work-items share a counter.
// With USED, each work-item also sums what its atomics return.

// A step of 1 in each 32-bit half.
#define UNIT(T) ((T)0x100000001UL)

// LLVM 19 makes libclc's global minimum and maximum loops of compare-and-swap, since they have the whole
// system for their scope. OpenCL asks only for the device.
#if defined(__AMDGCN__) && defined(__MEMORY_SCOPE_DEVICE)
#define atomic_min(counter, value) __scoped_atomic_fetch_min(counter, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define atomic_max(counter, value) __scoped_atomic_fetch_max(counter, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define atom_max atomic_max
#endif

#define ADD(atomic, T) atomic##_add(counter, amount)
#define MIN(atomic, T) atomic##_min(counter, ~(step + UNIT(T)))
#define MAX(atomic, T) atomic##_max(counter, step + UNIT(T))
#define EXCHANGE(atomic, T) atomic##_xchg(counter, step + UNIT(T))
#define COMPARE_EXCHANGE(atomic, T) atomic##_cmpxchg(counter, step, step + UNIT(T))

#if USED
#define ONCE(call, T) returned += call; step += UNIT(T);
#else
#define ONCE(call, T) call; step += UNIT(T);
#endif
#define FOUR_TIMES(code) code code code code
#ifdef SHORT_LOOP
#define REPEATED(code) FOUR_TIMES(code)
#else
#define REPEATED(code) FOUR_TIMES(FOUR_TIMES(code))
#endif
#define SIXTEEN(OPERATION, atomic, T) REPEATED(ONCE(OPERATION(atomic, T), T))

// `step` holds what this work-item last saw in the counter, so with no contention one try is enough.
#define FLOAT_ADD                                                  \
    for (;;) {                                                     \
        const uint sum = as_uint(as_float(step) + 1.0f);           \
        const uint seen = atomic_cmpxchg(counter, step, sum);      \
        const bool is_done = seen == step;                         \
        step = is_done ? sum : seen;                               \
        if (is_done) break;                                        \
    }

#define TIMED_LOOP(T, first_sharer, BODY)                                    \
    const T amount = (T)(2 * (first_sharer) + 1) * (T)0x9e3779b97f4a7c15UL;  \
    T step = 0, returned = 0;                                                \
    for (uint done = 0; done < iterations; done++) { BODY }                  \
    returns[GLOBAL_ID] = returned;

// These read no cycle counter: an atomic whose result is unused may outlast its warp.
#define GLOBAL_KERNEL(name, T, BODY)                                                        \
    kernel void global_##name(uint iterations, global ulong *stamps, global T *returns,     \
                              global T *counters, uint contention, uint spacing)            \
    {                                                                                       \
        volatile global T *counter = counters + GLOBAL_ID / contention * spacing;           \
        TIMED_LOOP(T, GLOBAL_ID - GLOBAL_ID % contention, BODY)                             \
    }

#define LOCAL_KERNEL(name, T, BODY)                                                         \
    kernel void local_##name(uint iterations, global ulong *stamps, global T *returns,      \
                             global T *counters, uint contention, local T *tile)            \
    {                                                                                       \
        volatile local T *counter = tile + LOCAL_ID / contention;                           \
        tile[LOCAL_ID] = counters[GLOBAL_ID];                                               \
        LOCAL_BARRIER();                                                                    \
        GB_START_COUNTING();                                                                \
        TIMED_LOOP(T, GLOBAL_ID - LOCAL_ID % contention, BODY)                              \
        LOCAL_BARRIER();                                                                    \
        counters[GLOBAL_ID] = *counter;                                                     \
        GB_STOP_COUNTING(stamps);                                                           \
    }

// Each add's operand is the result of the one before, which makes Fibonacci numbers.
#define DEPENDENT_ADDS(counter)                                    \
    uint last = 1;                                                 \
    GB_START_COUNTING();                                           \
    for (uint done = 0; done < iterations; done++) {               \
        REPEATED(last = atomic_add(counter, last);)                \
    }                                                              \
    returns[GLOBAL_ID] = last;                                     \
    GB_STOP_COUNTING(stamps);

#ifdef cl_khr_global_int32_base_atomics
GLOBAL_KERNEL(add, uint, SIXTEEN(ADD, atomic, uint))
GLOBAL_KERNEL(exchange, uint, SIXTEEN(EXCHANGE, atomic, uint))
GLOBAL_KERNEL(compare_exchange, uint, SIXTEEN(COMPARE_EXCHANGE, atomic, uint))
GLOBAL_KERNEL(float_add, uint, FLOAT_ADD)

kernel void global_add_chain(uint iterations, global ulong *stamps, global uint *returns, global uint *counters)
{
    DEPENDENT_ADDS(counters + GLOBAL_ID)
}
#endif

#ifdef cl_khr_global_int32_extended_atomics
GLOBAL_KERNEL(min, uint, SIXTEEN(MIN, atomic, uint))
GLOBAL_KERNEL(max, uint, SIXTEEN(MAX, atomic, uint))
#endif

#ifdef cl_khr_local_int32_base_atomics
LOCAL_KERNEL(add, uint, SIXTEEN(ADD, atomic, uint))
LOCAL_KERNEL(exchange, uint, SIXTEEN(EXCHANGE, atomic, uint))
LOCAL_KERNEL(compare_exchange, uint, SIXTEEN(COMPARE_EXCHANGE, atomic, uint))
LOCAL_KERNEL(float_add, uint, FLOAT_ADD)

kernel void local_add_chain(uint iterations, global ulong *stamps, global uint *returns, global uint *counters)
{
    local uint tile[1];
    tile[LOCAL_ID] = counters[GLOBAL_ID];
    LOCAL_BARRIER();
    DEPENDENT_ADDS(tile + LOCAL_ID)
    LOCAL_BARRIER();
    counters[GLOBAL_ID] = tile[LOCAL_ID];
}
#endif

#ifdef cl_khr_local_int32_extended_atomics
LOCAL_KERNEL(min, uint, SIXTEEN(MIN, atomic, uint))
LOCAL_KERNEL(max, uint, SIXTEEN(MAX, atomic, uint))
#endif

#ifdef cl_khr_int64_base_atomics
#define IN_BOTH_SPACES(name, OPERATION)                            \
    GLOBAL_KERNEL(name, ulong, SIXTEEN(OPERATION, atom, ulong))    \
    LOCAL_KERNEL(name, ulong, SIXTEEN(OPERATION, atom, ulong))
IN_BOTH_SPACES(add64, ADD)
IN_BOTH_SPACES(exchange64, EXCHANGE)
IN_BOTH_SPACES(compare_exchange64, COMPARE_EXCHANGE)
#ifdef cl_khr_int64_extended_atomics
IN_BOTH_SPACES(max64, MAX)
#endif
#endif
