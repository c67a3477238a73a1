/*
 * evaluate OBJECT: reads lines. "filter TEXT" compiles one. Any other holds a sample's values in
 * the order of enum term; it prints the evaluator's verdict from one pass, and from two.
 */
#include "events/event_parser.h"
#include "events/filter_compiler.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

static bool yes(void)
{
    return true;
}

static bool evaluate(struct bpf_object *object, struct facts *facts)
{
    const int map = bpf_object__find_map_fd_by_name(object, "made_up"), zero = 0;
    LIBBPF_OPTS(bpf_test_run_opts, run);

    if (bpf_map_update_elem(map, &zero, facts, BPF_ANY) ||
        bpf_prog_test_run_opts(bpf_program__fd(bpf_object__next_program(object, NULL)), &run) ||
        bpf_map_lookup_elem(map, &zero, facts))
        g_error("cannot run the evaluator");
    return run.retval;
}

int main(int argc, char **argv)
{
    struct bpf_object *object = argc > 1 ? bpf_object__open(argv[1]) : NULL;
    struct event *event = event_parse("cycles:pp", PMU_DIRECTORY, NULL);
    struct settings settings = {0};
    GError *error = NULL;
    const int zero = 0;
    char line[8192];

    if (!object || bpf_object__load(object))
        return 1;
    while (fgets(line, sizeof(line), stdin)) {
        if (g_str_has_prefix(line, "filter ")) {
            event->filter_text = g_strdup(line + strlen("filter "));
            event->attr.sample_type = 0;
            if (!filter_compile(event, yes, &settings, &error))
                g_error("%s", error->message);
            bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, "filters"), &zero,
                                &event->filter, BPF_ANY);
            continue;
        }
        struct facts facts = {.present = ~0ULL};
        char *at = line;
        for (int term = 0; term < TERMS; term++)
            facts.values[term] = strtoull(at, &at, 10);
        struct facts early = facts, late = {.present = TERM_BIT(TERM_WEIGHT)};
        const bool at_once = evaluate(object, &facts);

        early.present = ~late.present;
        early.held = ~0ULL;
        late.values[TERM_WEIGHT] = early.values[TERM_WEIGHT];
        early.values[TERM_WEIGHT] = 0;
        const bool may_pass = evaluate(object, &early);
        late.held = early.held;
        printf("%d %d\n", at_once, may_pass && evaluate(object, &late));
    }
    return 0;
}
