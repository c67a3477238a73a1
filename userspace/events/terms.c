#include "events/terms.h"
#include "base/error.h"
#include "base/spelling.h"

#define WHOLE UINT64_MAX
#define BITS(first, count) (((UINT64_C(1) << (count)) - 1) << (first))
#define MEMORY(name, part, names)                                                           \
    {                                                                                       \
        name, TERM_DATA_SOURCE, part, VALUES_NUMBER, NEEDS_PMU, PERF_SAMPLE_DATA_SRC, names \
    }
#define WEIGHT(name, part)                                                                 \
    {                                                                                      \
        name, TERM_WEIGHT, part, VALUES_NUMBER, NEEDS_PMU, PERF_SAMPLE_WEIGHT_STRUCT, NULL \
    }

/* The kernel's two snoop fields are tested as one, with the second above the first. */
#define SNOOP_BITS 5

static const struct named_value operations[] = {
    {"na", PERF_MEM_OP_NA},         {"load", PERF_MEM_OP_LOAD}, {"store", PERF_MEM_OP_STORE},
    {"pfetch", PERF_MEM_OP_PFETCH}, {"exec", PERF_MEM_OP_EXEC}, {0}};
static const struct named_value levels[] = {{"l1", PERF_MEM_LVLNUM_L1},
                                            {"l2", PERF_MEM_LVLNUM_L2},
                                            {"l3", PERF_MEM_LVLNUM_L3},
                                            {"l4", PERF_MEM_LVLNUM_L4},
                                            {"cxl", PERF_MEM_LVLNUM_CXL},
                                            {"io", PERF_MEM_LVLNUM_IO},
                                            {"any_cache", PERF_MEM_LVLNUM_ANY_CACHE},
                                            {"lfb", PERF_MEM_LVLNUM_LFB},
                                            {"ram", PERF_MEM_LVLNUM_RAM},
                                            {"pmem", PERF_MEM_LVLNUM_PMEM},
                                            {"na", PERF_MEM_LVLNUM_NA},
                                            {0}};
static const struct named_value snoops[] = {{"na", PERF_MEM_SNOOP_NA},
                                            {"none", PERF_MEM_SNOOP_NONE},
                                            {"hit", PERF_MEM_SNOOP_HIT},
                                            {"miss", PERF_MEM_SNOOP_MISS},
                                            {"hitm", PERF_MEM_SNOOP_HITM},
                                            {"fwd", PERF_MEM_SNOOPX_FWD << SNOOP_BITS},
                                            {"peer", PERF_MEM_SNOOPX_PEER << SNOOP_BITS},
                                            {0}};
static const struct named_value remotes[] = {{"remote", PERF_MEM_REMOTE_REMOTE}, {0}};
static const struct named_value lockings[] = {
    {"na", PERF_MEM_LOCK_NA}, {"locked", PERF_MEM_LOCK_LOCKED}, {0}};
static const struct named_value tlbs[] = {
    {"na", PERF_MEM_TLB_NA},
    {"hit", PERF_MEM_TLB_HIT},
    {"miss", PERF_MEM_TLB_MISS},
    {"l1", PERF_MEM_TLB_L1},
    {"l2", PERF_MEM_TLB_L2},
    {"l1_hit", PERF_MEM_TLB_L1 | PERF_MEM_TLB_HIT},
    {"l2_hit", PERF_MEM_TLB_L2 | PERF_MEM_TLB_HIT},
    {"any_hit", PERF_MEM_TLB_L1 | PERF_MEM_TLB_L2 | PERF_MEM_TLB_HIT},
    {"l1_miss", PERF_MEM_TLB_L1 | PERF_MEM_TLB_MISS},
    {"l2_miss", PERF_MEM_TLB_L2 | PERF_MEM_TLB_MISS},
    {"any_miss", PERF_MEM_TLB_L1 | PERF_MEM_TLB_L2 | PERF_MEM_TLB_MISS},
    {"walk", PERF_MEM_TLB_WK},
    {"os", PERF_MEM_TLB_OS},
    {"fault", PERF_MEM_TLB_OS},
    {0}};
static const struct named_value blockings[] = {
    {"na", PERF_MEM_BLK_NA}, {"by_data", PERF_MEM_BLK_DATA}, {"by_addr", PERF_MEM_BLK_ADDR}, {0}};
static const struct named_value hops[] = {{"hops0", PERF_MEM_HOPS_0},
                                          {"hops1", PERF_MEM_HOPS_1},
                                          {"hops2", PERF_MEM_HOPS_2},
                                          {"hops3", PERF_MEM_HOPS_3},
                                          {0}};
static const struct named_value aborts[] = {{"elision", PERF_TXN_ELISION},
                                            {"transaction", PERF_TXN_TRANSACTION},
                                            {"sync", PERF_TXN_SYNC},
                                            {"async", PERF_TXN_ASYNC},
                                            {"retry", PERF_TXN_RETRY},
                                            {"conflict", PERF_TXN_CONFLICT},
                                            {"capacity_write", PERF_TXN_CAPACITY_WRITE},
                                            {"capacity_read", PERF_TXN_CAPACITY_READ},
                                            {0}};

static const struct term_spec terms[] = {
    {"ip", TERM_IP, WHOLE, VALUES_NUMBER, NEEDS_REGISTERS, PERF_SAMPLE_IP, NULL},
    {"addr", TERM_ADDR, WHOLE, VALUES_NUMBER, NEEDS_ADDRESS, PERF_SAMPLE_ADDR, NULL},
    {"time", TERM_TIME, WHOLE, VALUES_TIME, NEEDS_NOTHING, 0, NULL},
    {"cpu", TERM_CPU, BITS(0, 32), VALUES_NUMBER, NEEDS_NOTHING, 0, NULL},
    {"period", TERM_PERIOD, WHOLE, VALUES_TIME, NEEDS_SAMPLE, 0, NULL},
    {"id", TERM_ID, WHOLE, VALUES_NUMBER, NEEDS_SAMPLE, 0, NULL},
    {"pid", TERM_TASK, BITS(32, 32), VALUES_NUMBER, NEEDS_NOTHING, 0, NULL},
    {"tid", TERM_TASK, BITS(0, 32), VALUES_NUMBER, NEEDS_NOTHING, 0, NULL},
    {"uid", TERM_CREDENTIALS, BITS(0, 32), VALUES_USER, NEEDS_NOTHING, 0, NULL},
    {"gid", TERM_CREDENTIALS, BITS(32, 32), VALUES_GROUP, NEEDS_NOTHING, 0, NULL},
    {"cgroup", TERM_CGROUP, WHOLE, VALUES_CGROUP, NEEDS_NOTHING, 0, NULL},
    {"comm", TERM_COMM, WHOLE, VALUES_COMM, NEEDS_NOTHING, 0, NULL},
    {"context", TERM_CONTEXT, WHOLE, VALUES_CONTEXT, NEEDS_REGISTERS, 0, NULL},
    {"phys_addr", TERM_PHYS_ADDR, WHOLE, VALUES_SIZE, NEEDS_DATA_ADDRESS,
     PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR, NULL},
    {"data_pgsz", TERM_DATA_PAGE_SIZE, WHOLE, VALUES_SIZE, NEEDS_DATA_ADDRESS,
     PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE, NULL},
    {"code_pgsz", TERM_CODE_PAGE_SIZE, WHOLE, VALUES_SIZE, NEEDS_REGISTERS,
     PERF_SAMPLE_CODE_PAGE_SIZE, NULL},
    {"weight", TERM_WEIGHT, WHOLE, VALUES_TIME, NEEDS_LATENCY, PERF_SAMPLE_WEIGHT, NULL},
    WEIGHT("weight1", BITS(0, 32)),
    WEIGHT("weight2", BITS(32, 16)),
    WEIGHT("ins_lat", BITS(32, 16)),
    WEIGHT("weight3", BITS(48, 16)),
    WEIGHT("p_stage_cyc", BITS(48, 16)),
    WEIGHT("retire_lat", BITS(48, 16)),
    {"txn", TERM_TRANSACTION, WHOLE, VALUES_NUMBER, NEEDS_PMU, PERF_SAMPLE_TRANSACTION, aborts},
    {"transaction", TERM_TRANSACTION, WHOLE, VALUES_NUMBER, NEEDS_PMU, PERF_SAMPLE_TRANSACTION,
     aborts},
    MEMORY("data_src", WHOLE, NULL),
    MEMORY("mem_op", BITS(PERF_MEM_OP_SHIFT, 5), operations),
    MEMORY("mem_lvl", BITS(PERF_MEM_LVLNUM_SHIFT, 4), levels),
    MEMORY("mem_lvlnum", BITS(PERF_MEM_LVLNUM_SHIFT, 4), levels),
    MEMORY("mem_snoop", BITS(PERF_MEM_SNOOP_SHIFT, SNOOP_BITS) | BITS(PERF_MEM_SNOOPX_SHIFT, 2),
           snoops),
    MEMORY("mem_remote", BITS(PERF_MEM_REMOTE_SHIFT, 1), remotes),
    MEMORY("mem_lock", BITS(PERF_MEM_LOCK_SHIFT, 2), lockings),
    MEMORY("mem_dtlb", BITS(PERF_MEM_TLB_SHIFT, 7), tlbs),
    MEMORY("mem_blk", BITS(PERF_MEM_BLK_SHIFT, 3), blockings),
    MEMORY("mem_hops", BITS(PERF_MEM_HOPS_SHIFT, 3), hops),
    {"lock_type", TERM_LOCK_TYPE, WHOLE, VALUES_LOCK_TYPE, NEEDS_LOCK, 0, NULL},
    {"lock", TERM_LOCK, WHOLE, VALUES_LOCK, NEEDS_LOCK, 0, NULL},
};

const struct term_spec *term_find(const char *name, GError **error)
{
    const int found = SPELLING_FIND(name, "term", terms, error);

    return found < 0 ? NULL : &terms[found];
}

bool term_is_supplied(const struct term_spec *term, const struct event *event, GError **error)
{
    const bool precise = event->kind == EVENT_HARDWARE && event->has_address;
    const bool waits = event->kind == EVENT_WAITS;
    const struct {
        bool supplied;
        const char *example;
    } needs[] = {
        [NEEDS_NOTHING] = {true, NULL},
        [NEEDS_SAMPLE] = {event_is_perf(event), "cpu"},
        [NEEDS_REGISTERS] = {event_is_perf(event) && event->kind != EVENT_TRACEPOINT, "cpu"},
        [NEEDS_ADDRESS] = {event->has_address, "page-faults"},
        [NEEDS_DATA_ADDRESS] = {!waits && event->has_address, "minor-faults"},
        [NEEDS_LATENCY] = {waits || precise, "lock"},
        [NEEDS_PMU] = {precise, "cpu/mem-loads/pp"},
        [NEEDS_LOCK] = {waits && event->waits == WAIT_LOCK, "lock"},
    };

    return needs[term->needs].supplied ||
           fail_usage(
               error,
               "the event %s has no %s; put the filter after an event that has, such as -e %s",
               event->name, term->name, needs[term->needs].example);
}
