#include "elf/unwind/table.h"
#include "base/compare.h"

#define MOST_SEGMENTS 16
#define MOST_RULES 65536
#define RECENT_RULES 1024
#define UNSURE 0 /* the index of the rule that is nothing but that */

struct rule_table {
    struct segment segments[MOST_SEGMENTS];
    guint segment_count;
    GArray *rows, *rules;
    guint tidy_rows;               /* how many of the first are in order */
    GHashTable *rule_indexes;      /* by a copy of the rule */
    GHashTable *programs;          /* the same, by their bytes */
    uint16_t recent[RECENT_RULES]; /* the same by its hash, as that is several times quicker */
};

static guint rule_hash(const void *rule)
{
    uint64_t words[RULE_WORDS];

    memcpy(words, rule, sizeof(words));
    return (words[0] * UINT64_C(0x9e3779b97f4a7c15) + words[1] * UINT64_C(0xc2b2ae3d27d4eb4f)) >>
           32;
}

static gboolean rule_equal(const void *a, const void *b)
{
    return !memcmp(a, b, sizeof(struct unwind_rule));
}

static uint32_t rule_add(struct rule_table *table, struct unwind_rule rule)
{
    void *index;

    if (g_hash_table_lookup_extended(table->rule_indexes, &rule, NULL, &index))
        return GPOINTER_TO_UINT(index);
    if (table->rules->len >= MOST_RULES)
        return UNSURE;
    g_hash_table_insert(table->rule_indexes, g_memdup2(&rule, sizeof(rule)),
                        GUINT_TO_POINTER(table->rules->len));
    g_array_append_val(table->rules, rule);
    return table->rules->len - 1;
}

static uint32_t rule_intern(struct rule_table *table, struct unwind_rule rule)
{
    uint16_t *recent = &table->recent[rule_hash(&rule) >> 22];

    if (!rule_equal(&rule, &g_array_index(table->rules, struct unwind_rule, *recent)))
        *recent = rule_add(table, rule);
    return *recent;
}

static struct unwind_rule rule_of(const struct rule_table *table, uint32_t index)
{
    return g_array_index(table->rules, struct unwind_rule, index);
}

struct rule_table *rule_table_new(void)
{
    struct rule_table *table = g_new0(struct rule_table, 1);

    table->rows = g_array_new(FALSE, FALSE, sizeof(struct unwind_row));
    table->rules = g_array_new(FALSE, FALSE, sizeof(struct unwind_rule));
    table->rule_indexes = g_hash_table_new_full(rule_hash, rule_equal, g_free, NULL);
    table->programs =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    rule_add(table, (struct unwind_rule){.kind = RULE_UNSURE});
    return table;
}

void rule_table_free(struct rule_table *table)
{
    g_array_unref(table->rows);
    g_array_unref(table->rules);
    g_hash_table_unref(table->rule_indexes);
    g_hash_table_unref(table->programs);
    g_free(table);
}

void rule_table_add_segment(struct rule_table *table, struct segment segment)
{
    if (table->segment_count < MOST_SEGMENTS)
        table->segments[table->segment_count++] = segment;
}

static bool offset_of(const struct rule_table *table, uint64_t address, uint32_t *offset)
{
    for (const struct segment *each = table->segments;
         each < table->segments + table->segment_count; each++) {
        const uint64_t found = address - each->address + each->offset;

        if (address - each->address <= each->size && found <= UINT32_MAX) {
            *offset = found;
            return true;
        }
    }
    return false;
}

void rule_table_add(struct rule_table *table, uint64_t address, struct unwind_rule rule)
{
    struct unwind_row row;

    if (offset_of(table, address, &row.offset)) {
        row.rule = rule_intern(table, rule);
        g_array_append_val(table->rows, row);
    }
}

void program_add(struct program *program, enum opcode opcode, unsigned number, int64_t operand)
{
    if (operand != (int32_t)operand)
        program->length = LONGEST_PROGRAM;
    if (program->length < G_N_ELEMENTS(program->operations))
        program->operations[program->length] =
            (struct unwind_operation){opcode, number, (int32_t)operand};
    program->length += program->length < LONGEST_PROGRAM;
}

struct unwind_rule rule_table_add_program(struct rule_table *table, const struct program *program,
                                          struct unwind_rule rule)
{
    struct unwind_operation padded[LONGEST_PROGRAM] = {0};

    if (program->length >= LONGEST_PROGRAM || table->rules->len >= MOST_RULES)
        return (struct unwind_rule){.kind = RULE_UNSURE};
    const size_t size = program->length * sizeof(*padded);
    g_autoptr(GBytes) bytes = g_bytes_new(memcpy(padded, program->operations, size), size);
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(table->programs, bytes));

    if (!index) {
        index = table->rules->len;
        g_hash_table_insert(table->programs, g_bytes_ref(bytes), GUINT_TO_POINTER(index));
        g_array_append_vals(table->rules, padded, program->length / RULE_WORDS + 1);
    }
    rule.kind = RULE_PROGRAM;
    rule.base = BASE_SP;
    rule.offset = (int32_t)index;
    return rule;
}

static int row_compare(const void *a, const void *b)
{
    const struct unwind_row *left = a, *right = b;

    return COMPARE(left->offset, right->offset);
}

/* Puts the rows that were added among the others. Readers add most of them in order. */
static void rows_merge(GArray *array, guint sorted)
{
    struct unwind_row *rows = (struct unwind_row *)array->data;
    guint count = array->len;

    while (sorted < count && (!sorted || rows[sorted - 1].offset <= rows[sorted].offset))
        sorted++;
    g_autoptr(GArray) rest = g_array_new(FALSE, FALSE, sizeof(*rows));

    g_array_sort(g_array_append_vals(rest, rows + sorted, count - sorted), row_compare);
    const struct unwind_row *added = (const struct unwind_row *)rest->data;

    for (guint left = rest->len; left;)
        rows[--count] = sorted && rows[sorted - 1].offset > added[left - 1].offset ? rows[--sorted]
                                                                                   : added[--left];
}

/* Keeps the first row at each offset that is sure, and only those that change the rule. */
GArray *rule_table_rows(struct rule_table *table)
{
    struct unwind_row *rows = (struct unwind_row *)table->rows->data;
    const guint count = table->rows->len;
    guint kept = 0;

    if (table->tidy_rows == count)
        return table->rows;
    rows_merge(table->rows, table->tidy_rows);
    for (guint i = 0; i < count;) {
        struct unwind_row best = rows[i];

        while (++i < count && rows[i].offset == best.offset)
            if (rule_of(table, best.rule).kind == RULE_UNSURE)
                best = rows[i];
        if (!kept || rows[kept - 1].rule != best.rule)
            rows[kept++] = best;
    }
    table->tidy_rows = kept;
    return g_array_set_size(table->rows, kept);
}

GArray *rule_table_rules(struct rule_table *table)
{
    return table->rules;
}

/* How many rows start at or before an offset. */
static guint rows_up_to(const GArray *rows, uint32_t offset)
{
    guint low = 0, high = rows->len;

    while (low < high) {
        const guint middle = low + (high - low) / 2;

        if (g_array_index(rows, struct unwind_row, middle).offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t rows_rule_before(const GArray *rows, guint count)
{
    return count ? g_array_index(rows, struct unwind_row, count - 1).rule : UNSURE;
}

struct unwind_rule rule_table_at(struct rule_table *table, uint64_t address)
{
    const GArray *rows = rule_table_rows(table);
    uint32_t offset;

    return rule_of(table, offset_of(table, address, &offset)
                              ? rows_rule_before(rows, rows_up_to(rows, offset))
                              : UNSURE);
}

/* Makes a row start at an offset, and returns its index. */
static guint rows_split(GArray *rows, uint32_t offset)
{
    const guint count = rows_up_to(rows, offset);
    const struct unwind_row row = {offset, rows_rule_before(rows, count)};

    if (count && g_array_index(rows, struct unwind_row, count - 1).offset == offset)
        return count - 1;
    g_array_insert_val(rows, count, row);
    return count;
}

void rule_table_mark(struct rule_table *table, uint64_t address, uint64_t size, uint8_t marks)
{
    GArray *rows = rule_table_rows(table);
    uint32_t start;

    if (!size || !offset_of(table, address, &start) || size > UINT32_MAX - start)
        return;
    const guint first = rows_split(rows, start), end = rows_split(rows, start + size);

    for (guint i = first; i < end; i++) {
        uint32_t *index = &g_array_index(rows, struct unwind_row, i).rule;
        struct unwind_rule rule = rule_of(table, *index);

        rule.marks |= marks;
        *index = rule_intern(table, rule);
    }
    table->tidy_rows = rows->len;
}

GArray *rule_table_gaps(struct rule_table *table, uint64_t address, uint64_t size)
{
    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    const GArray *rows = rule_table_rows(table);
    uint32_t start;

    if (!offset_of(table, address, &start) || size > UINT32_MAX - start)
        return gaps;
    for (uint32_t at = start, count = rows_up_to(rows, start), next; at < start + size;
         at = next, count++) {
        const struct unwind_rule rule = rule_of(table, rows_rule_before(rows, count));

        next =
            count < rows->len ? g_array_index(rows, struct unwind_row, count).offset : UINT32_MAX;
        next = MIN(next, start + size);
        if (rule.kind == RULE_UNSURE)
            g_array_append_vals(gaps, &(struct symbol){address + at - start, next - at, rule.marks},
                                1);
    }
    return gaps;
}
