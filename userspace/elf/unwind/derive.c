#include "elf/unwind/derive.h"
#include "base/compare.h"

/* Code is tried again from many places, but no file can make that take long. */
#define STEPS_PER_BYTE 4
#define LEAST_STEPS 256
#define BYTES_PER_STEP 8 /* for the passes from end to end */
#define STEPS_PER_FILE 30000000

static void gap_flag(struct gap *gap, uint64_t address, uint8_t flag)
{
    if (address - gap->address < gap->size)
        gap->flags[address - gap->address] |= flag;
}

static uint8_t target_flag(const struct instruction *instruction, uint64_t next)
{
    if (instruction->flow == FLOW_CALL)
        return instruction->target == next ? 0 : BYTE_ENTRY;
    if (instruction->flow == FLOW_NEXT)
        return BYTE_TAKEN;
    if (instruction->target < next)
        return BYTE_LOOPED_TO;
    return instruction->flow == FLOW_JUMP ? BYTE_JUMPED_TO : BYTE_BRANCHED_TO;
}

/* Decodes it from end to end. Data among the code is passed over at the next entry. */
static void gap_survey(struct gap *gap)
{
    bool falls = false;

    for (uint32_t offset = 0, length; offset < gap->size; offset += length) {
        const struct instruction instruction = gap_decode(gap, offset);

        for (length = 1;
             length < instruction.length && !(gap->flags[offset + length] & BYTE_ENTRY);)
            length++;
        for (uint32_t i = 0; i < length && instruction.flow == FLOW_PADDING; i++)
            gap->flags[offset + i] |= BYTE_PADDING;
        gap->flags[offset] |= falls ? BYTE_FALLEN_INTO : 0;
        if (instruction.flow != FLOW_PADDING)
            falls = instruction.flow < FLOW_JUMP;
        if (instruction.target)
            gap_flag(gap, instruction.target,
                     target_flag(&instruction, gap->address + offset + length));
    }
}

/* A handler returns to the start of that code, so the byte before it has the rule too. */
static void gap_find_signal_returns(struct gap *gap)
{
    g_array_append_vals(gap->rules, &(struct unwind_rule){.kind = RULE_SIGNAL}, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(gap->arch->signal_returns); i++) {
        const struct cursor wanted = gap->arch->signal_returns[i];
        const size_t size = wanted.end - wanted.at;

        for (const uint8_t *at = gap->code, *end = at + gap->size;
             (at = memmem(at, end - at, wanted.at, size)); at += size) {
            const uint8_t *first = MAX(at - 1, gap->code);

            gap->flags[first - gap->code] |= BYTE_ENTRY;
            for (const uint8_t *each = first; each < at + size; each++)
                gap->rule_at[each - gap->code] = gap->rules->len - 1;
        }
    }
}

/* Code that nothing was seen to lead to is a function, or else a case of some jump table. */
static bool gap_try(struct gap *gap, uint32_t offset)
{
    if (explore(gap, &(struct path){offset, false, tracker_at_entry(gap->arch)}, START_FUNCTION)) {
        gap->flags[offset] |= BYTE_ENTRY;
        return true;
    }
    GTreeNode *after = g_tree_upper_bound(gap->loose_ends, GUINT_TO_POINTER(offset));
    GTreeNode *nearest[] = {after ? g_tree_node_previous(after) : g_tree_node_last(gap->loose_ends),
                            after};

    for (size_t i = 0; i < G_N_ELEMENTS(nearest); i++) {
        const struct path *end = nearest[i] ? g_tree_node_value(nearest[i]) : NULL;

        if (end && explore(gap, &(struct path){offset, end->has_called, end->tracker}, START_CASE))
            return true;
    }
    return false;
}

static void gap_explore(struct gap *gap)
{
    bool follows = false; /* from code that has been tried in vain */

    for (uint32_t offset = 0; offset < gap->size && gap->steps_left > 0; offset++)
        if ((gap->flags[offset] & BYTE_ENTRY) && !gap->rule_at[offset])
            explore(gap, &(struct path){offset, false, tracker_at_entry(gap->arch)}, START_KNOWN);
    for (uint32_t offset = 0; offset < gap->size && gap->steps_left > 0;) {
        if (gap->rule_at[offset] || (gap->flags[offset] & BYTE_PADDING)) {
            follows &= !gap->rule_at[offset] && (gap->flags[offset] & BYTE_FALLEN_INTO);
            offset++;
        } else if (follows || !gap_try(gap, offset)) {
            const struct instruction instruction = gap_decode(gap, offset);

            follows = instruction.flow < FLOW_JUMP;
            offset += instruction.length;
        }
    }
}

/* Whether only a tail call may lead there, in which case it is another function. */
static bool gap_may_start_function(const struct gap *gap, uint32_t offset)
{
    const struct unwind_rule entry = frame_entry_rule(gap->arch), rule = gap_rule_at(gap, offset);

    return (gap->flags[offset] & (BYTE_JUMPED_TO | BYTE_BRANCHED_TO | BYTE_FALLEN_INTO)) ==
               BYTE_JUMPED_TO &&
           !memcmp(&rule, &entry, sizeof(rule));
}

static guint gap_owner_at(const struct gap *gap, uint32_t offset)
{
    const uint32_t index = gap->rule_at[offset];

    return index < gap->owners->len ? g_array_index(gap->owners, guint, index) : 0;
}

/* The same for code that some other function leads to, and the one at `start` does not. */
static bool gap_is_anothers(const struct gap *gap, uint32_t start, uint32_t offset)
{
    return gap_owner_at(gap, offset) && gap_owner_at(gap, offset) != gap_owner_at(gap, start);
}

static void gap_add_functions(const struct gap *gap, struct builder *builder)
{
    uint32_t start = 0, end = 0;
    bool is_open = false;

    for (uint32_t offset = 0; offset <= gap->size; offset++) {
        const bool is_code = offset < gap->size && gap->rule_at[offset];
        const bool starts =
            is_code && ((gap->flags[offset] & BYTE_ENTRY) || gap_may_start_function(gap, offset) ||
                        gap_is_anothers(gap, start, offset));

        if (is_open && (starts || (!is_code && (offset == gap->size ||
                                                !(gap->flags[offset] & BYTE_PADDING))))) {
            builder_add_range(builder, SECTION_FUNCTIONS, gap->address + start, end - start);
            is_open = false;
        }
        is_open |= starts;
        start = starts ? offset : start;
        end = is_code ? offset + 1 : end;
    }
}

/* Into a list, as the table would be sorted again for the next gap. */
struct derived_row {
    uint64_t address;
    struct unwind_rule rule;
};

static void row_add(GArray *rows, uint64_t address, struct unwind_rule rule)
{
    g_array_append_vals(rows, &(struct derived_row){address, rule}, 1);
}

static void gap_add_rows(const struct gap *gap, uint8_t marks, GArray *rows)
{
    for (uint32_t offset = 0; offset <= gap->size; offset++) {
        const uint32_t index = offset < gap->size ? gap->rule_at[offset] : 0;

        if (index == (offset ? gap->rule_at[offset - 1] : 0))
            continue;
        struct unwind_rule rule = g_array_index(gap->rules, struct unwind_rule, index);

        rule.marks = marks | (rule.kind == RULE_UNSURE ? 0 : MARK_DERIVED);
        row_add(rows, gap->address + offset, rule);
    }
}

/* Most gaps lie between two functions. */
static bool gap_is_padding(const struct gap *gap)
{
    for (uint32_t offset = 0; offset < gap->size;) {
        const struct instruction instruction = gap_decode(gap, offset);

        if (instruction.flow != FLOW_PADDING)
            return false;
        offset += instruction.length;
    }
    return true;
}

static int offset_compare(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return COMPARE(a, b);
}

/* Returns how many of its steps it has taken. */
static int64_t gap_derive(struct gap gap, struct builder *builder, uint8_t marks, GArray *rows)
{
    g_autofree uint8_t *flags = gap.flags = g_malloc0(gap.size);
    g_autofree uint32_t *rule_at = gap.rule_at = g_new0(uint32_t, gap.size);
    g_autoptr(GArray) rules = gap.rules = g_array_new(FALSE, TRUE, sizeof(struct unwind_rule));
    g_autoptr(GArray) owners = gap.owners = g_array_new(FALSE, TRUE, sizeof(guint));
    g_autoptr(GTree) loose_ends = gap.loose_ends =
        g_tree_new_full(offset_compare, NULL, NULL, g_free);

    g_array_set_size(rules, 2);
    const int64_t steps = gap.steps_left =
        MIN(gap.steps_left, LEAST_STEPS + (int64_t)gap.size * STEPS_PER_BYTE);

    for (uint64_t entry = builder_next_entry(builder, gap.address);
         entry - gap.address < gap.size && entry != UINT64_MAX;
         entry = builder_next_entry(builder, entry + 1))
        gap_flag(&gap, entry, BYTE_ENTRY);
    gap_survey(&gap);
    gap_find_signal_returns(&gap);
    gap_explore(&gap);
    gap_add_functions(&gap, builder);
    gap_add_rows(&gap, marks, rows);
    return steps - gap.steps_left + gap.size / BYTES_PER_STEP;
}

static void range_derive(struct gap *gap, struct builder *builder, struct code_range code,
                         GArray *rows)
{
    g_autoptr(GArray) gaps =
        rule_table_gaps(gap->table, code.address, code.bytes.end - code.bytes.at);

    for (guint i = 0; i < gaps->len && gap->steps_left > 0; i++) {
        const struct symbol *range = &g_array_index(gaps, struct symbol, i);

        gap->code = code.bytes.at + (range->address - code.address);
        gap->address = range->address;
        gap->size = range->size;
        if (gap_is_padding(gap)) {
            row_add(rows, gap->address,
                    (struct unwind_rule){.kind = RULE_PADDING, .marks = range->name});
            row_add(rows, gap->address + gap->size,
                    (struct unwind_rule){.kind = RULE_UNSURE, .marks = range->name});
        } else if (gap->size <= LONGEST_GAP) {
            gap->steps_left -= gap_derive(*gap, builder, range->name, rows);
        }
    }
}

void derive_rules(struct builder *builder, const struct arch *arch, const GArray *ranges,
                  const GArray *switches)
{
    struct rule_table *table = builder_rules(builder);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct derived_row));
    struct gap gap = {
        .arch = arch, .table = table, .switches = switches, .steps_left = STEPS_PER_FILE};

    for (guint i = 0; i < ranges->len; i++)
        range_derive(&gap, builder, g_array_index(ranges, struct code_range, i), rows);
    for (guint i = 0; i < rows->len; i++)
        rule_table_add(table, g_array_index(rows, struct derived_row, i).address,
                       g_array_index(rows, struct derived_row, i).rule);
}
