#include "summary/usage_gauges.h"

const struct gauge_kind usage_gauges[USAGE_GAUGES] = {
    [USAGE_CPU] = {"cpu", UNIT_NANOSECONDS, MERGE_SUM},
    [USAGE_RUNQUEUE] = {"runqueue", UNIT_NANOSECONDS, MERGE_SUM},
    [USAGE_READ_BYTES] = {"read_bytes", UNIT_BYTES, MERGE_SUM},
    [USAGE_WRITE_BYTES] = {"write_bytes", UNIT_BYTES, MERGE_SUM},
    [USAGE_MAJOR_FAULTS] = {"major_faults", UNIT_EVENTS, MERGE_SUM},
    [USAGE_THROTTLED] = {"throttled", UNIT_NANOSECONDS, MERGE_SUM},
    [USAGE_OOM_KILLS] = {"oom_kills", UNIT_EVENTS, MERGE_SUM},
    [USAGE_RSS_GROWTH] = {"rss_growth", UNIT_BYTES, MERGE_SUM},
    [USAGE_RSS] = {"rss", UNIT_BYTES, MERGE_PEAK},
    [USAGE_SWAP] = {"swap", UNIT_BYTES, MERGE_PEAK},
    [USAGE_THREADS] = {"threads", "", MERGE_PEAK},
    [USAGE_BEGAN] = {"began", "milliseconds", MERGE_FIRST},
    [USAGE_ENDED] = {"ended", "milliseconds", MERGE_LAST},
};

const struct gauge_kind machine_gauges[MACHINE_FIGURES] = {
    [MACHINE_BUSY] = {"busy", UNIT_NANOSECONDS, MERGE_SUM},
    [MACHINE_STEAL] = {"steal", UNIT_NANOSECONDS, MERGE_SUM},
    [MACHINE_IOWAIT] = {"iowait", UNIT_NANOSECONDS, MERGE_SUM},
    [MACHINE_CPU_PRESSURE] = {"cpu_pressure", UNIT_NANOSECONDS, MERGE_SUM},
    [MACHINE_MEMORY_PRESSURE] = {"memory_pressure", UNIT_NANOSECONDS, MERGE_SUM},
    [MACHINE_IO_PRESSURE] = {"io_pressure", UNIT_NANOSECONDS, MERGE_SUM},
    [MACHINE_AVAILABLE] = {"available", UNIT_BYTES, MERGE_LEAST},
    [MACHINE_MEMORY] = {"memory", UNIT_BYTES, MERGE_PEAK},
};
