/* A library whose hot function is static, and comes right after an exported one. */
#include "../workloads/work.h"

NOINLINE int exported_neighbour(int value)
{
    return value + 1;
}

static NOINLINE double hidden_hot(double seconds)
{
    return burn(seconds);
}

/* Stands in for main, so that the program itself can be empty. */
int main(void)
{
    return hidden_hot(0.5) < 0;
}
