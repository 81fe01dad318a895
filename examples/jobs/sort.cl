// A bitonic sort, which is one small kernel launched hundreds of times.

// Multiplying by an odd number scrambles the numbers under a power of two, so the sorted keys are known.
kernel void scramble(global uint *keys, uint count)
{
    const uint id = get_global_id(0);
    if (id < count) keys[id] = id * 2654435761u & (count - 1);
}

// Each work-item gives one place the lesser or the greater of two keys. In stage s, runs of 2^s keys are merged, and in
// its pass p the two keys lie 2^(s - p) apart.
kernel void one_pass(global const uint *from, global uint *to, uint count, uint stage, uint pass)
{
    const uint id = get_global_id(0), distance = 1u << (stage - pass);
    if (id >= count) return;
    const uint own = from[id], other = from[id ^ distance];
    const bool is_rising = (id >> stage & 1) == 0, is_first = (id & distance) == 0;
    to[id] = is_rising == is_first ? min(own, other) : max(own, other);
}
