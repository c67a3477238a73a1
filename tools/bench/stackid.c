/* stackid OBJECT PID HZ: runs stackid.bpf.c on the timers of a process and its new children, until
 * it is killed. */
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct bpf_object *object = argc == 4 ? bpf_object__open(argv[1]) : NULL;

    if (!object || bpf_object__load(object))
        return 1;
    struct perf_event_attr timer = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(timer),
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_freq = strtol(argv[3], NULL, 10),
                                    .freq = 1,
                                    .inherit = 1};
    const int event =
        (int)syscall(SYS_perf_event_open, &timer, strtol(argv[2], NULL, 10), -1, -1, 0);

    return !bpf_program__attach_perf_event(bpf_object__next_program(object, NULL), event) ||
           pause();
}
