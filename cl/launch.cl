// The least that a launch can do and still show that it ran.

kernel void count_launch(global uint *launches)
{
    if (GLOBAL_ID == 0) *launches += 1;
}
