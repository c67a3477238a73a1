/* For player.c, to be built without unwind tables. */
#define NOINLINE __attribute__((noinline))

void library_outer(long count);

static NOINLINE void library_inner(long count)
{
    volatile long room[20];

    while (count--)
        room[count % 16] = count;
    (void)room[0];
}

static NOINLINE void library_middle(long count)
{
    volatile char room[100];

    room[0] = 1;
    library_inner(count);
    (void)room[0];
}

void library_outer(long count)
{
    library_middle(count);
    __asm__ volatile("");
}
