void calledBack(int depth);
void c_outer(void);
void c_calling_back(int depth);

static __attribute__((noinline)) void c_spin(void)
{
    for (int i = 0; i < 1000000; i++)
        __asm__ volatile("");
}

void c_outer(void)
{
    c_spin();
    __asm__ volatile("");
}

void c_calling_back(int depth)
{
    calledBack(depth);
    __asm__ volatile("");
}
