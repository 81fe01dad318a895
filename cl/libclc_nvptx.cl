// Built-in functions that NVIDIA's driver has and libclc lacks. Only `inspect --target sm_*` uses them.

#define GB_BUILT_IN inline __attribute__((overloadable, always_inline))

// libclc lacks only the 64-bit ones, but defining one overload hides clang's others of that name.
#define GB_ATOMICS(T, space)                                                  \
    GB_BUILT_IN T atom_add(volatile space T *at, T value)                     \
    { return __sync_fetch_and_add(at, value); }                               \
    GB_BUILT_IN T atom_max(volatile space T *at, T value)                     \
    { return __atomic_fetch_max(at, value, __ATOMIC_RELAXED); }               \
    GB_BUILT_IN T atom_xchg(volatile space T *at, T value)                    \
    { return __sync_lock_test_and_set(at, value); }                           \
    GB_BUILT_IN T atom_cmpxchg(volatile space T *at, T expected, T value)     \
    { return __sync_val_compare_and_swap(at, expected, value); }
#define GB_IN_BOTH_SPACES(T) GB_ATOMICS(T, global) GB_ATOMICS(T, local)
GB_IN_BOTH_SPACES(int)
GB_IN_BOTH_SPACES(uint)
GB_IN_BOTH_SPACES(long)
GB_IN_BOTH_SPACES(ulong)
