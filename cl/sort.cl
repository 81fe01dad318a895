// Bitonic sort of (key, value) pairs, ascending by key.
//
// Each merge begins by comparing mirrored places, so every comparison puts the smaller key first.
// Places past the end then act as keys that are too large to move, and any count can be sorted.

#define PAST_THE_END ((uint2)(0xffffffffu, 0))

// One step of the network. `mask` is `stride`, or 2 * stride - 1 for a merge's first step.
kernel void sort_step(global uint2 *pairs, uint count, uint stride, uint mask)
{
    const uint low = 2 * GLOBAL_ID - (GLOBAL_ID & (stride - 1)), high = low ^ mask;
    if (high < count) {
        const uint2 a = pairs[low], b = pairs[high];
        if (a.x > b.x) {
            pairs[low] = b;
            pairs[high] = a;
        }
    }
}

// The tuned sort holds 16 pairs, `stride` apart, in registers, and makes four steps on them.
// A step that was made before changes nothing, so a merge need not have a multiple of four.

#define ORDER(i, j)                                       \
    {                                                     \
        const uint2 a = held[i], b = held[j];             \
        const bool is_reversed = a.x > b.x;               \
        held[i].x = min(a.x, b.x);                        \
        held[j].x = max(a.x, b.x);                        \
        held[i].y = is_reversed ? b.y : a.y;              \
        held[j].y = is_reversed ? a.y : b.y;              \
    }
#define LOWER(k, stride) (2 * (k) - ((k) & (stride - 1)))
#define APART_1(k) ORDER(LOWER(k, 1), LOWER(k, 1) ^ 1)
#define APART_2(k) ORDER(LOWER(k, 2), LOWER(k, 2) ^ 2)
#define APART_4(k) ORDER(LOWER(k, 4), LOWER(k, 4) ^ 4)
#define APART_8(k) ORDER(k, (k) ^ 8)
#define MIRRORED_2(k) ORDER(LOWER(k, 2), LOWER(k, 2) ^ 3)
#define MIRRORED_4(k) ORDER(LOWER(k, 4), LOWER(k, 4) ^ 7)
#define MIRRORED_8(k) ORDER(k, (k) ^ 15)
#define STEP(KIND) EACH_OF_8(KIND, 0)
#define FOUR_STEPS(is_mirrored)                                     \
    if (is_mirrored) { STEP(MIRRORED_8) } else { STEP(APART_8) }    \
    STEP(APART_4) STEP(APART_2) STEP(APART_1)

// Declares what PLACE needs for the `set`th 16 pairs.
#define HOLD(set, stride_, is_mirrored)                                           \
    uint2 held[16];                                                               \
    const uint gap = stride_, lower = 16 * (set) - 15 * ((set) & (gap - 1));      \
    const uint upper = (is_mirrored) ? lower ^ (gap - 1) : lower
#define PLACE(k) (((k) < 8 ? lower : upper) + (k) * gap)
#define LOAD_GLOBAL(k) held[k] = PLACE(k) < count ? pairs[PLACE(k)] : PAST_THE_END;
#define STORE_GLOBAL(k) if (PLACE(k) < count) pairs[PLACE(k)] = held[k];
// Neighbouring work-items reach different banks at every stride.
#define SWIZZLED(place) ((place) ^ ((place) >> 4 & 15))
#define LOAD_LOCAL(k) held[k] = tile[SWIZZLED(PLACE(k))];
#define STORE_LOCAL(k) tile[SWIZZLED(PLACE(k))] = held[k];
#define FOR_SETS(set, size) for (uint set = LOCAL_ID; set < (size) / 16; set += GROUP_SIZE)

// The steps of one merge, from the four whose last has this stride down to a stride of 1.
INLINE void merge_in_tile(local uint2 *tile, uint size, uint stride, bool is_mirrored)
{
    for (bool is_last = false; !is_last; stride = max(stride / 16, 1u), is_mirrored = false) {
        is_last = stride == 1;
        FOR_SETS(set, size) {
            HOLD(set, stride, is_mirrored);
            EACH_OF_16(LOAD_LOCAL, 0)
            FOUR_STEPS(is_mirrored)
            EACH_OF_16(STORE_LOCAL, 0)
        }
        LOCAL_BARRIER();
    }
}

INLINE void sort_tile(local uint2 *tile, uint size)
{
    FOR_SETS(set, size) {
        HOLD(set, 1, false);
        EACH_OF_16(LOAD_LOCAL, 0)
        STEP(APART_1)
        STEP(MIRRORED_2) STEP(APART_1)
        STEP(MIRRORED_4) STEP(APART_2) STEP(APART_1)
        FOUR_STEPS(true)
        EACH_OF_16(STORE_LOCAL, 0)
    }
    LOCAL_BARRIER();
    for (uint stride = 2; stride <= size / 16; stride *= 2)
        merge_in_tile(tile, size, stride, true);
}

INLINE void store_tile(global uint2 *pairs, uint count, local uint2 *tile, uint size)
{
    FOR_SETS(set, size) {
        HOLD(set, size / 16, false);
        EACH_OF_16(LOAD_LOCAL, 0)
        EACH_OF_16(STORE_GLOBAL, 0)
    }
}

kernel void sort_tiles(global uint2 *pairs, uint count, uint size, local uint2 *tile)
{
    pairs += GROUP_ID * size;
    count -= GROUP_ID * size;
    FOR_SETS(set, size) {
        HOLD(set, size / 16, false);
        EACH_OF_16(LOAD_GLOBAL, 0)
        EACH_OF_16(STORE_LOCAL, 0)
    }
    LOCAL_BARRIER();
    sort_tile(tile, size);
    store_tile(pairs, count, tile, size);
}

// Four steps of a merge that spans several tiles.
kernel void merge_across_tiles(global uint2 *pairs, uint count, uint sets, uint tile, uint stride, uint is_mirrored)
{
    FOR_TILE(set, tile, sets) {
        HOLD(set, stride, is_mirrored);
        EACH_OF_16(LOAD_GLOBAL, 0)
        FOUR_STEPS(is_mirrored)
        EACH_OF_16(STORE_GLOBAL, 0)
    }
}

// The rest of that merge.
kernel void merge_tiles(global uint2 *pairs, uint count, uint size, local uint2 *tile)
{
    pairs += GROUP_ID * size;
    count -= GROUP_ID * size;
    FOR_SETS(set, size) {
        HOLD(set, size / 16, false);
        EACH_OF_16(LOAD_GLOBAL, 0)
        FOUR_STEPS(false)
        EACH_OF_16(STORE_LOCAL, 0)
    }
    LOCAL_BARRIER();
    merge_in_tile(tile, size, max(size / 256, 1u), false);
    store_tile(pairs, count, tile, size);
}
