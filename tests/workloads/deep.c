/* deep SECONDS: spins under 32 different functions, so its stacks are 36 frames deep. */
#include "work.h"

static NOINLINE double level_0(double seconds)
{
    return burn(seconds);
}

#define LEVEL(name, below)                      \
    static NOINLINE double name(double seconds) \
    {                                           \
        volatile char frame[__LINE__ * 8];      \
                                                \
        frame[0] = 0;                           \
        return below(seconds) + frame[0];       \
    }
#define TWO(name, below) LEVEL(name##a, below) LEVEL(name, name##a)
#define FOUR(name, below) TWO(name##b, below) TWO(name, name##b)
#define EIGHT(name, below) FOUR(name##c, below) FOUR(name, name##c)

EIGHT(level_8, level_0)
EIGHT(level_16, level_8)
EIGHT(level_24, level_16)
FOUR(level_28, level_24)
TWO(level_30, level_28)
LEVEL(level_31, level_30)

int main(int argc, char **argv)
{
    await_start();
    return level_31(number(argc, argv, 1, 1)) < 0;
}
