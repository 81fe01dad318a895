kernel void copy(global float4 *to, global const float4 *from, int count)
{
    const int at = get_global_id(0);
    if (at < count) to[at] = from[at];
}

// The same work in few work-items, each with one read in flight.
kernel void copy_in_a_loop(global float4 *to, global const float4 *from, int count)
{
    for (int at = get_global_id(0); at < count; at += get_global_size(0)) to[at] = from[at];
}
