#include "elf/unwind/explore.h"

#define CALL_ALIGNMENT 16
#define REACHED_UNSURE 1
#define MOST_PATHS 16384
#define STEPS_TO_BEGIN 4 /* about what that costs */

struct exploration {
    struct gap *gap;
    bool is_known, disagrees;
    bool is_proved; /* by a return, or a path into known code */
    bool is_likely; /* it does what only the start of a function does */
    bool starts_thread;
    guint first_rule;    /* those before it are of earlier functions */
    GArray *reached;     /* of struct symbol: the offsets of instructions */
    GArray *branches;    /* of struct path, to be followed next */
    GArray *after_calls; /* the same, to be followed last, as a call may not return */
    GArray *loose_ends;
};

static bool rules_agree(struct unwind_rule left, struct unwind_rule right)
{
    return left.kind == right.kind && left.base == right.base && left.offset == right.offset &&
           left.return_address == right.return_address;
}

static void path_keep(GArray *paths, const struct path *path, uint64_t offset)
{
    if (paths->len < MOST_PATHS) {
        g_array_append_vals(paths, path, 1);
        g_array_index(paths, struct path, paths->len - 1).offset = offset;
    }
}

/* Whether a path has come to code that has a rule already, or is beyond the gap. */
static bool path_joins(struct exploration *exploration, uint64_t offset, struct unwind_rule rule)
{
    const struct gap *gap = exploration->gap;
    const bool is_outside = offset >= gap->size;

    if (!is_outside && !gap->rule_at[offset])
        return false;
    const struct unwind_rule there =
        is_outside ? rule_table_at(gap->table, gap->address + offset) : gap_rule_at(gap, offset);

    exploration->starts_thread |= is_outside && there.kind == RULE_OUTERMOST;
    if (rule.kind == RULE_UNSURE || there.kind == RULE_UNSURE)
        return true;
    if (rules_agree(rule, there))
        exploration->is_proved |= is_outside || gap->rule_at[offset] < exploration->first_rule;
    else
        exploration->disagrees |= !is_outside;
    return true;
}

static void instruction_claim(struct exploration *exploration, uint32_t offset, uint32_t length,
                              struct unwind_rule rule)
{
    struct gap *gap = exploration->gap;
    GArray *rules = gap->rules;

    if (rules->len == exploration->first_rule ||
        memcmp(&g_array_index(rules, struct unwind_rule, rules->len - 1), &rule, sizeof(rule)) != 0)
        g_array_append_val(rules, rule);
    g_array_append_vals(exploration->reached, &(struct symbol){offset, length, 0}, 1);
    for (uint32_t i = offset; i < offset + length; i++) {
        exploration->disagrees |= gap->rule_at[i] != 0;
        if (gap->rule_at[i]) {
            g_array_index(exploration->reached, struct symbol, exploration->reached->len - 1).size =
                i - offset;
            break;
        }
        gap->rule_at[i] = rules->len - 1;
    }
}

static struct unwind_rule call_rule(const struct gap *gap, const struct path *path,
                                    struct unwind_rule usual)
{
    if (path->tracker.cleared_fp)
        return (struct unwind_rule){.kind = RULE_OUTERMOST};
    for (guint i = 0; i < gap->switches->len; i++) {
        const struct stack_switch *each = &g_array_index(gap->switches, struct stack_switch, i);

        if (gap->address + path->offset - each->function.address < each->function.size &&
            tracker_rule(&path->tracker, gap->table, false).kind == RULE_UNSURE)
            return each->rule;
    }
    return usual;
}

/* Compilers align the stack for each call, so a path that does so only at first has gone astray. */
static void call_check(struct exploration *exploration, struct path *path)
{
    const struct value sp = tracker_sp(&path->tracker);
    const bool is_aligned =
        sp.kind == VALUE_FRAME && sp.offset < 0 && !(sp.offset % CALL_ALIGNMENT);

    exploration->disagrees |= path->has_called && sp.kind == VALUE_FRAME && !is_aligned;
    exploration->is_likely |= is_aligned;
    path->has_called = is_aligned;
}

/* Whether what follows a call may be where it returns to, and not the next function. */
static bool call_may_return(const struct gap *gap, uint32_t offset)
{
    uint32_t next = offset;

    while (next < gap->size && (gap->flags[next] & BYTE_PADDING))
        next++;
    if (next == gap->size || (gap->flags[next] & (BYTE_ENTRY | BYTE_TAKEN)))
        return false;
    return next == offset || (gap->address + next) % CALL_ALIGNMENT ||
           (gap->flags[next] & (BYTE_JUMPED_TO | BYTE_BRANCHED_TO | BYTE_LOOPED_TO));
}

/* After an instruction's step. Returns whether the path goes on at its offset. */
static bool path_advance(struct exploration *exploration, struct path *path,
                         const struct instruction *instruction, struct unwind_rule rule)
{
    struct gap *gap = exploration->gap;
    const uint64_t target = instruction->target - gap->address;
    const struct value sp = tracker_sp(&path->tracker);

    path->offset += instruction->length;
    exploration->disagrees |=
        path->tracker.cleared_fp
            ? !exploration->is_known
            : path->tracker.began_again || (sp.kind == VALUE_FRAME && sp.offset > 0);
    switch (instruction->flow) {
    case FLOW_CALL:
        call_check(exploration, path);
        if (call_may_return(gap, path->offset))
            path_keep(exploration->after_calls, path, path->offset);
        return false;
    case FLOW_BRANCH:
    case FLOW_JUMP:
        if (!instruction->target) {
            exploration->is_likely |= tracker_has_saved(&path->tracker);
            path_keep(exploration->loose_ends, path, path->offset);
        } else if (!path_joins(exploration, target, rule)) {
            path_keep(exploration->branches, path, target);
        }
        return instruction->flow == FLOW_BRANCH;
    case FLOW_RETURN:
        if (tracker_has_returned(&path->tracker, instruction))
            exploration->is_proved = true;
        else /* one that is known may have changed stacks */
            exploration->disagrees |= sp.kind == VALUE_FRAME || !exploration->is_known;
        return false;
    default:
        exploration->disagrees |= instruction->flow == FLOW_INVALID;
        return instruction->flow <= FLOW_PADDING;
    }
}

static void path_follow(struct exploration *exploration, struct path *path)
{
    struct gap *gap = exploration->gap;
    struct unwind_rule rule = tracker_rule(&path->tracker, gap->table, true);

    for (bool more = true; more && !path_joins(exploration, path->offset, rule);) {
        const struct instruction instruction = gap_decode(gap, path->offset);
        const bool is_call = instruction.flow == FLOW_CALL;

        if (!is_call)
            instruction_claim(exploration, path->offset, instruction.length, rule);
        if (tracker_step(&path->tracker, &instruction) && instruction.flow <= FLOW_CALL)
            rule = tracker_rule(&path->tracker, gap->table, true);
        /* A call's rule is for when it is under way, and has overwritten the link register. */
        if (is_call)
            instruction_claim(exploration, path->offset, instruction.length,
                              call_rule(gap, path, rule));
        more = path_advance(exploration, path, &instruction, rule) && --gap->steps_left > 0;
    }
    exploration->disagrees |= gap->steps_left <= 0;
}

/* All that can be reached from there before a call. Returns whether it agrees. */
static bool paths_follow(struct exploration *exploration, const struct path *start)
{
    GArray *branches = exploration->branches;

    exploration->disagrees = false;
    exploration->gap->steps_left -= STEPS_TO_BEGIN;
    path_keep(branches, start, start->offset);
    while (branches->len) {
        struct path path = g_array_index(branches, struct path, branches->len - 1);

        g_array_set_size(branches, branches->len - 1);
        path_follow(exploration, &path);
    }
    return !exploration->disagrees;
}

/* Gives the instructions that were reached from the `first` on that index for a rule. */
static void exploration_undo(struct exploration *exploration, guint first, uint32_t index)
{
    for (guint i = first; i < exploration->reached->len; i++) {
        const struct symbol *each = &g_array_index(exploration->reached, struct symbol, i);

        for (uint32_t byte = 0; byte < each->size; byte++)
            exploration->gap->rule_at[each->address + byte] = index;
    }
    g_array_set_size(exploration->reached, first);
}

/* If what follows a call disagrees, then the call does not return. Returns whether all agreed. */
static bool calls_follow(struct exploration *exploration)
{
    GArray *after_calls = exploration->after_calls, *loose_ends = exploration->loose_ends;
    bool all_agree = true;

    for (guint i = 0; i < after_calls->len; i++) {
        const guint reached = exploration->reached->len, calls = after_calls->len,
                    ends = loose_ends->len;
        const bool was_proved = exploration->is_proved;

        if (paths_follow(exploration, &g_array_index(after_calls, struct path, i)))
            continue;
        exploration_undo(exploration, reached, 0);
        exploration->is_proved = was_proved;
        g_array_set_size(after_calls, calls);
        g_array_set_size(loose_ends, ends);
        all_agree = false;
    }
    return all_agree;
}

/* glibc has no rules where clone returns, as it does so twice. The child's result is zero. */
static void rules_end_in_child(struct gap *gap, guint first)
{
    const struct unwind_rule entry = frame_entry_rule(gap->arch);
    struct program program = {0};

    program_add(&program, OP_REGISTER, 0, 0);
    program_add(&program, OP_OUTERMOST_IF_ZERO, 0, 0);
    program_add(&program, OP_REGISTER, gap->arch->sp, entry.offset);
    program_add(&program, OP_SET, RESULT_CFA, 0);
    if (gap->rules->len == first + 1 &&
        rules_agree(g_array_index(gap->rules, struct unwind_rule, first), entry))
        g_array_index(gap->rules, struct unwind_rule, first) =
            rule_table_add_program(gap->table, &program, entry);
}

/* Those in tail calls lead to functions, which are found without them. */
static void loose_ends_keep(struct gap *gap, const GArray *paths)
{
    for (guint i = 0; i < paths->len && g_tree_nnodes(gap->loose_ends) < MOST_PATHS; i++) {
        const struct path *path = &g_array_index(paths, struct path, i);

        if (!rules_agree(tracker_rule(&path->tracker, gap->table, true),
                         frame_entry_rule(gap->arch)))
            g_tree_insert(gap->loose_ends, GUINT_TO_POINTER(path->offset),
                          g_memdup2(path, sizeof(*path)));
    }
}

bool explore(struct gap *gap, const struct path *start, enum start_kind kind)
{
    const bool is_known = kind == START_KNOWN;
    g_autoptr(GArray) reached = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(struct path));
    g_autoptr(GArray) after_calls = g_array_new(FALSE, FALSE, sizeof(struct path));
    g_autoptr(GArray) loose_ends = g_array_new(FALSE, FALSE, sizeof(struct path));
    struct exploration exploration = {.gap = gap,
                                      .is_known = is_known,
                                      .first_rule = gap->rules->len,
                                      .reached = reached,
                                      .branches = branches,
                                      .after_calls = after_calls,
                                      .loose_ends = loose_ends};

    if (paths_follow(&exploration, start)) {
        const bool all_agree = calls_follow(&exploration);

        if (exploration.starts_thread && !is_known)
            rules_end_in_child(gap, exploration.first_rule);
        if (is_known || exploration.is_proved ||
            (kind == START_FUNCTION && all_agree && exploration.is_likely)) {
            loose_ends_keep(gap, loose_ends);
            g_array_set_size(gap->owners, gap->rules->len);
            for (guint i = exploration.first_rule; kind != START_CASE && i < gap->rules->len; i++)
                g_array_index(gap->owners, guint, i) = exploration.first_rule;
            return true;
        }
    }
    exploration_undo(&exploration, 0, is_known ? REACHED_UNSURE : 0);
    g_array_set_size(gap->rules, exploration.first_rule);
    return false;
}
