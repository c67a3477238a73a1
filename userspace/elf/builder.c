#include "elf/builder.h"
#include "hash.h"

#include <libiberty/demangle.h>

#define MOST_SEGMENTS 4096
#define SEGMENTS_WITH_RULES 16
#define MOST_RULES 65536

struct candidate {
    struct symbol symbol;
    enum binding binding;
};

struct builder {
    GArray *segments, *candidates, *functions, *locking, *rows, *rules, *roles;
    GHashTable *rule_indexes; /* by a copy of the rule */
    GString *names;
    uint32_t build_id;
    uint64_t stamp;
    struct runtime runtime;
    guint sorted_functions, tidy_rows; /* the arrays' lengths when they were last put in order */
};

static guint rule_hash(const void *rule)
{
    uint64_t words[RULE_WORDS], hash = 0;

    memcpy(words, rule, sizeof(words));
    for (size_t i = 0; i < RULE_WORDS; i++)
        hash = hash_mix(hash, words[i]);
    return hash;
}

static gboolean rule_equal(const void *a, const void *b)
{
    return !memcmp(a, b, sizeof(struct unwind_rule));
}

static uint32_t rule_intern(struct builder *builder, struct unwind_rule rule)
{
    void *index;

    if (g_hash_table_lookup_extended(builder->rule_indexes, &rule, NULL, &index))
        return GPOINTER_TO_UINT(index);
    if (builder->rules->len == MOST_RULES)
        return RULE_INDEX_UNSURE;
    g_hash_table_insert(builder->rule_indexes, g_memdup2(&rule, sizeof(rule)),
                        GUINT_TO_POINTER(builder->rules->len));
    g_array_append_val(builder->rules, rule);
    return builder->rules->len - 1;
}

struct builder *builder_new(void)
{
    struct builder *builder = g_new0(struct builder, 1);

    builder->segments = g_array_new(FALSE, FALSE, sizeof(struct segment));
    builder->candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    builder->functions = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    builder->locking = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    builder->rows = g_array_new(FALSE, FALSE, sizeof(struct unwind_row));
    builder->rules = g_array_new(FALSE, FALSE, sizeof(struct unwind_rule));
    builder->roles = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    builder->rule_indexes = g_hash_table_new_full(rule_hash, rule_equal, g_free, NULL);
    builder->names = g_string_new_len("", 1);
    rule_intern(builder, (struct unwind_rule){.kind = RULE_NONE});
    rule_intern(builder, (struct unwind_rule){.kind = RULE_UNSURE});
    return builder;
}

void builder_free(struct builder *builder)
{
    g_array_unref(builder->segments);
    g_array_unref(builder->candidates);
    g_array_unref(builder->functions);
    g_array_unref(builder->locking);
    g_array_unref(builder->rows);
    g_array_unref(builder->rules);
    g_array_unref(builder->roles);
    g_hash_table_unref(builder->rule_indexes);
    g_string_free(builder->names, TRUE);
    g_free(builder);
}

static uint32_t builder_add_name(struct builder *builder, const char *name)
{
    const uint32_t at = builder->names->len;

    g_string_append_len(builder->names, name, (gssize)strnlen(name, LONGEST_NAME));
    g_string_append_c(builder->names, '\0');
    return at;
}

void builder_set_build_id(struct builder *builder, const char *hex)
{
    builder->build_id = builder_add_name(builder, hex);
}

void builder_set_stamp(struct builder *builder, uint64_t stamp)
{
    builder->stamp = stamp;
}

void builder_add_segment(struct builder *builder, struct segment segment, const char *name)
{
    segment.name = name ? builder_add_name(builder, name) : 0;
    if (builder->segments->len < MOST_SEGMENTS)
        g_array_append_val(builder->segments, segment);
}

void builder_add_symbol(struct builder *builder, uint64_t address, uint64_t size, const char *name,
                        enum binding binding)
{
    if (!size || size > UINT32_MAX || !*name)
        return;
    const struct candidate candidate = {{address, size, builder_add_name(builder, name)}, binding};
    g_array_append_val(builder->candidates, candidate);
}

void builder_add_range(struct builder *builder, enum section section, uint64_t address,
                       uint64_t size)
{
    const struct symbol range = {address, size, 0};

    if (size && size <= UINT32_MAX)
        g_array_append_val(section == SECTION_LOCKING ? builder->locking : builder->functions,
                           range);
}

static bool builder_offset_of(const struct builder *builder, uint64_t address, uint32_t *offset)
{
    for (guint i = 0; i < MIN(builder->segments->len, SEGMENTS_WITH_RULES); i++) {
        const struct segment *segment = &g_array_index(builder->segments, struct segment, i);
        const uint64_t found = address - segment->address + segment->offset;

        if (address - segment->address <= segment->size && found <= UINT32_MAX) {
            *offset = found;
            return true;
        }
    }
    return false;
}

void builder_add_rule(struct builder *builder, uint64_t address, struct unwind_rule rule)
{
    struct unwind_row row;

    if (builder_offset_of(builder, address, &row.offset)) {
        row.rule = rule_intern(builder, rule);
        g_array_append_val(builder->rows, row);
    }
}

void builder_set_runtime(struct builder *builder, const struct runtime *runtime)
{
    builder->runtime = *runtime;
}

void builder_add_role(struct builder *builder, struct symbol function, enum frame_role role)
{
    function.name = role;
    if (function.size)
        g_array_append_val(builder->roles, function);
}

static int row_compare(const void *a, const void *b)
{
    const struct unwind_row *left = a, *right = b;

    if (left->offset != right->offset)
        return left->offset < right->offset ? -1 : 1;
    return (left->rule == RULE_INDEX_NONE) - (right->rule == RULE_INDEX_NONE);
}

/* Keeps the first row at each offset, and only those that change the rule. */
static void rows_tidy(GArray *array)
{
    struct unwind_row *rows = (struct unwind_row *)array->data, last = {0};
    guint kept = 0;

    g_array_sort(array, row_compare);
    for (guint i = 0; i < array->len; i++) {
        if (i && rows[i].offset == last.offset)
            continue;
        last = rows[i];
        if (!kept || rows[kept - 1].rule != last.rule)
            rows[kept++] = last;
    }
    g_array_set_size(array, kept);
}

GArray *builder_unwind_rows(struct builder *builder)
{
    if (builder->tidy_rows != builder->rows->len)
        rows_tidy(builder->rows);
    builder->tidy_rows = builder->rows->len;
    return builder->rows;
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

static uint32_t rows_rule_at(const GArray *rows, uint32_t offset)
{
    const guint count = rows_up_to(rows, offset);

    return count ? g_array_index(rows, struct unwind_row, count - 1).rule : RULE_INDEX_NONE;
}

struct unwind_rule builder_rule_at(struct builder *builder, uint64_t address)
{
    uint32_t offset, index = RULE_INDEX_NONE;

    if (builder_offset_of(builder, address, &offset))
        index = rows_rule_at(builder_unwind_rows(builder), offset);
    return g_array_index(builder->rules, struct unwind_rule, index);
}

/* Makes a row start at an offset, and returns its index. */
static guint rows_split(GArray *rows, uint32_t offset)
{
    const guint count = rows_up_to(rows, offset);
    const struct unwind_row row = {offset, rows_rule_at(rows, offset)};

    if (count && g_array_index(rows, struct unwind_row, count - 1).offset == offset)
        return count - 1;
    g_array_insert_val(rows, count, row);
    return count;
}

void builder_mark_rules(struct builder *builder, uint64_t address, uint64_t size, uint8_t marks)
{
    GArray *rows = builder_unwind_rows(builder);
    uint32_t start;

    if (!size || !builder_offset_of(builder, address, &start) || size > UINT32_MAX - start)
        return;
    const guint first = rows_split(rows, start), end = rows_split(rows, start + size);

    for (guint i = first; i < end; i++) {
        uint32_t *index = &g_array_index(rows, struct unwind_row, i).rule;
        struct unwind_rule rule = g_array_index(builder->rules, struct unwind_rule, *index);

        rule.marks |= marks;
        *index = rule_intern(builder, rule);
    }
    builder->tidy_rows = rows->len;
}

struct symbol builder_fill_longest_gap(struct builder *builder, struct unwind_rule rule)
{
    GArray *array = builder_unwind_rows(builder);
    struct unwind_row *rows = (struct unwind_row *)array->data, *longest = NULL;
    struct symbol gap = {0};

    for (guint i = 0; i + 1 < array->len; i++) {
        if (rows[i].rule <= RULE_INDEX_UNSURE && rows[i + 1].offset - rows[i].offset > gap.size) {
            gap = (struct symbol){rows[i].offset, rows[i + 1].offset - rows[i].offset, 0};
            longest = &rows[i];
        }
    }
    if (longest)
        longest->rule = rule_intern(builder, rule);
    return gap;
}

static int symbol_compare(const void *a, const void *b)
{
    const struct symbol *left = a, *right = b;

    return (left->address > right->address) - (left->address < right->address);
}

static int range_compare(const void *range, const void *address)
{
    const struct symbol *symbol = range;
    const uint64_t wanted = *(const uint64_t *)address;

    return wanted < symbol->address ? 1 : wanted - symbol->address < symbol->size ? 0 : -1;
}

struct symbol builder_function_at(struct builder *builder, uint64_t address)
{
    guint index;

    if (builder->sorted_functions != builder->functions->len)
        g_array_sort(builder->functions, symbol_compare);
    builder->sorted_functions = builder->functions->len;
    return g_array_binary_search(builder->functions, &address, range_compare, &index)
               ? g_array_index(builder->functions, struct symbol, index)
               : (struct symbol){0};
}

/* Among aliases, the name that a programmer would have written comes first: write, not __write. */
static int candidate_compare(const void *a, const void *b, void *names)
{
    const struct candidate *left = a, *right = b;
    const char *first = (const char *)names + left->symbol.name;
    const char *second = (const char *)names + right->symbol.name;
    int order = symbol_compare(a, b);

    if (!order)
        order = (int)left->binding - (int)right->binding;
    if (!order)
        order = (int)strspn(first, "_") - (int)strspn(second, "_");
    if (!order)
        order = (int)strlen(first) - (int)strlen(second);
    return order ? order : strcmp(first, second);
}

/* A stub keeps its ending. */
char *name_demangled(const char *name)
{
    if (!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R"))
        return NULL;
    g_autofree char *mangled = g_strndup(name, strcspn(name, "@"));
    g_autofree char *plain = cplus_demangle(mangled, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);

    return plain ? g_strconcat(plain, name + strlen(mangled), NULL) : NULL;
}

static GArray *symbols_choose(struct builder *builder)
{
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));

    g_array_sort_with_data(builder->candidates, candidate_compare, builder->names->str);
    for (guint i = 0; i < builder->candidates->len; i++) {
        const struct candidate *candidate =
            &g_array_index(builder->candidates, struct candidate, i);

        struct symbol symbol = candidate->symbol;

        if (i && symbol.address == candidate[-1].symbol.address)
            continue;
        g_autofree char *plain = name_demangled(builder->names->str + symbol.name);

        if (plain)
            symbol.name = builder_add_name(builder, plain);
        g_array_append_val(symbols, symbol);
    }
    return symbols;
}

static void section_append(GByteArray *out, enum section section, const void *data, size_t bytes)
{
    static const uint8_t zeros[8];
    const size_t padding = -bytes % sizeof(zeros);

    g_byte_array_append(out, data, bytes);
    g_byte_array_append(out, zeros, padding);
    ((struct index_header *)out->data)->bytes[section] = bytes + padding;
}

static void section_append_array(GByteArray *out, enum section section, GArray *array)
{
    section_append(out, section, array->data, (size_t)array->len * g_array_get_element_size(array));
}

GBytes *builder_finish(struct builder *builder, uint64_t id)
{
    const struct index_header header = {
        .magic = INDEX_MAGIC, .id = id, .build_id = builder->build_id, .stamp = builder->stamp};
    g_autoptr(GArray) symbols = symbols_choose(builder);
    GByteArray *out = g_byte_array_new();

    g_array_sort(builder->functions, symbol_compare);
    rows_tidy(builder->rows);
    g_array_sort(builder->locking, symbol_compare);
    g_array_sort(builder->roles, symbol_compare);
    g_byte_array_append(out, (const uint8_t *)&header, sizeof(header));
    section_append_array(out, SECTION_SEGMENTS, builder->segments);
    section_append_array(out, SECTION_SYMBOLS, symbols);
    section_append_array(out, SECTION_FUNCTIONS, builder->functions);
    section_append_array(out, SECTION_LOCKING, builder->locking);
    section_append_array(out, SECTION_UNWIND_ROWS, builder->rows);
    section_append_array(out, SECTION_RULES, builder->rules);
    section_append(out, SECTION_RUNTIME, &builder->runtime,
                   builder->runtime.language ? sizeof(builder->runtime) : 0);
    section_append_array(out, SECTION_ROLES, builder->roles);
    section_append(out, SECTION_NAMES, builder->names->str, builder->names->len);
    return g_byte_array_free_to_bytes(out);
}
