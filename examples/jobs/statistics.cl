// The mean and the standard deviation of some values, in two kernels. `block` is the size of a group.

// Leaves in scratch[0] the sum over the group.
void add_up(local float2 *scratch, float2 own)
{
    const uint id = get_local_id(0);
    scratch[id] = own;
    for (uint distance = block / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < distance) scratch[id] += scratch[id + distance];
    }
}

// Each group sums its share of the values, and of their squares.
kernel void partial_sums(global const float *values, global float2 *sums, uint count)
{
    local float2 scratch[block];
    float2 own = 0;
    for (uint index = get_global_id(0); index < count; index += get_global_size(0))
        own += (float2)(values[index], values[index] * values[index]);
    add_up(scratch, own);
    if (get_local_id(0) == 0) sums[get_group_id(0)] = scratch[0];
}

kernel void finish(global const float2 *sums, global float *answer, uint groups, uint count)
{
    local float2 scratch[block];
    float2 own = 0;
    for (uint index = get_local_id(0); index < groups; index += block) own += sums[index];
    add_up(scratch, own);
    if (get_local_id(0) == 0) {
        const float2 means = scratch[0] / count;
        answer[0] = means.x;
        answer[1] = sqrt(means.y - means.x * means.x);
    }
}
