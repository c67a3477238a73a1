/* Spends its time two inlined functions deep. */
#include <time.h>

static inline __attribute__((always_inline)) unsigned innermost(unsigned sum)
{
    for (unsigned i = 0; i < 100000; i++)
        sum = sum * 31 ^ i;
    return sum;
}

static inline __attribute__((always_inline)) unsigned middle(unsigned sum)
{
    return innermost(sum) + 1;
}

__attribute__((noinline)) static unsigned outer(unsigned sum)
{
    return middle(sum) * 3;
}

int main(void)
{
    volatile unsigned sum = 1;

    while (clock() < CLOCKS_PER_SEC / 4)
        sum = outer(sum);
    return 0;
}
