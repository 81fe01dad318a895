// Makes a workload's input on the device. src/workload/algorithm/pattern.rs does the same.

kernel void fill(global uint *words, uint first, uint end, uint tile,
                 uint base, uint mask, uint seed, uint ramp_shift)
{
    uint start = first + get_group_id(0) * tile;
    for (uint index = start + get_local_id(0); index < min(start + tile, end); index += get_local_size(0)) {
        uint bits = (index + seed) * 0x9e3779b1u;
        bits = (bits ^ bits >> 15) * 0x85ebca6bu;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
        words[index] = base + ((bits ^ bits >> 16) & mask) + (index >> ramp_shift);
    }
}

// Makes a cycle: the word at each of `places` is set to the place that follows it.
kernel void link_places(global uint *words, global const uint *places, uint count, uint tile)
{
    const uint first = get_group_id(0) * tile, end = min(first + tile, count);
    for (uint node = first + get_local_id(0); node < end; node += get_local_size(0))
        words[places[node]] = places[node + 1 < count ? node + 1 : 0];
}
