#include "host/machine.h"
#include "base/files.h"
#include "base/units.h"

#include <unistd.h>

/* The first line of /proc/stat, in ticks. Guests' time is a part of the first two. */
enum tick {
    TICK_USER,
    TICK_NICE,
    TICK_SYSTEM,
    TICK_IDLE,
    TICK_IOWAIT,
    TICK_IRQ,
    TICK_SOFTIRQ,
    TICK_STEAL,
    TICKS
};

static void times_read(__u64 *figures)
{
    g_autofree char *text = file_text("/proc/stat");
    uint64_t times[TICKS];

    if (!text || !g_str_has_prefix(text, "cpu "))
        return;
    char *next = text + strlen("cpu ");

    for (enum tick tick = 0; tick < TICKS; tick++)
        times[tick] = g_ascii_strtoull(next, &next, 10) * (SECOND / sysconf(_SC_CLK_TCK));
    figures[MACHINE_BUSY] = times[TICK_USER] + times[TICK_NICE] + times[TICK_SYSTEM] +
                            times[TICK_IRQ] + times[TICK_SOFTIRQ];
    figures[MACHINE_STEAL] = times[TICK_STEAL];
    figures[MACHINE_IOWAIT] = times[TICK_IOWAIT];
}

/* "some avg10=0.00 avg60=0.00 avg300=0.00 total=MICROSECONDS" */
static uint64_t pressure_read(const char *path)
{
    g_autofree char *text = file_text(path);
    const char *total = text ? strstr(text, "total=") : NULL;

    return total ? g_ascii_strtoull(total + strlen("total="), NULL, 10) * MICROSECOND
                 : MACHINE_UNKNOWN;
}

void machine_read(__u64 *figures)
{
    const uint64_t memory = file_field("/proc/meminfo", "MemTotal:") * KIB;

    for (enum machine_figure figure = 0; figure < MACHINE_FIGURES; figure++)
        figures[figure] = MACHINE_UNKNOWN;
    times_read(figures);
    figures[MACHINE_CPU_PRESSURE] = pressure_read("/proc/pressure/cpu");
    figures[MACHINE_MEMORY_PRESSURE] = pressure_read("/proc/pressure/memory");
    figures[MACHINE_IO_PRESSURE] = pressure_read("/proc/pressure/io");
    if (memory) {
        figures[MACHINE_MEMORY] = memory;
        figures[MACHINE_AVAILABLE] = file_field("/proc/meminfo", "MemAvailable:") * KIB;
    }
}

/* "0.1 0.2 0.3 running/threads last-pid" */
uint64_t machine_threads(void)
{
    g_autofree char *load = file_text("/proc/loadavg");
    const char *slash = load ? strchr(load, '/') : NULL;

    return slash ? g_ascii_strtoull(slash + 1, NULL, 10) : 0;
}
