#include "elf/builder.h"
#include "base/compare.h"

#define MOST_SEGMENTS 4096

struct candidate {
    struct symbol symbol;
    enum binding binding;
};

struct builder {
    GArray *segments, *candidates, *functions, *locking, *roles, *entries;
    struct rule_table *rules;
    GString *names, *symbol_names; /* the second are as the file has them */
    uint32_t build_id;
    uint64_t stamp;
    struct runtime runtime;
    guint sorted_functions,
        sorted_entries; /* the arrays' lengths when they were last put in order */
};

struct builder *builder_new(void)
{
    struct builder *builder = g_new0(struct builder, 1);

    builder->segments = g_array_new(FALSE, FALSE, sizeof(struct segment));
    builder->candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    builder->functions = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    builder->locking = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    builder->entries = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    builder->rules = rule_table_new();
    builder->roles = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    builder->names = g_string_new_len("", 1);
    builder->symbol_names = g_string_new(NULL);
    return builder;
}

void builder_free(struct builder *builder)
{
    g_array_unref(builder->segments);
    g_array_unref(builder->candidates);
    g_array_unref(builder->functions);
    g_array_unref(builder->locking);
    g_array_unref(builder->entries);
    rule_table_free(builder->rules);
    g_array_unref(builder->roles);
    g_string_free(builder->names, TRUE);
    g_string_free(builder->symbol_names, TRUE);
    g_free(builder);
}

static uint32_t name_add(GString *names, const char *name)
{
    const uint32_t at = names->len;

    g_string_append_len(names, name, (gssize)strnlen(name, LONGEST_SYMBOL));
    g_string_append_c(names, '\0');
    return at;
}

void builder_set_build_id(struct builder *builder, const char *hex)
{
    builder->build_id = name_add(builder->names, hex);
}

void builder_set_stamp(struct builder *builder, uint64_t stamp)
{
    builder->stamp = stamp;
}

void builder_add_segment(struct builder *builder, struct segment segment, const char *name)
{
    segment.name = name ? name_add(builder->names, name) : 0;
    if (builder->segments->len < MOST_SEGMENTS)
        g_array_append_val(builder->segments, segment);
    rule_table_add_segment(builder->rules, segment);
}

void builder_add_symbol(struct builder *builder, uint64_t address, uint64_t size, const char *name,
                        enum binding binding)
{
    if (size > UINT32_MAX || !*name)
        return;
    const struct candidate candidate = {{address, size, name_add(builder->symbol_names, name)},
                                        binding};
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

void builder_add_entry(struct builder *builder, uint64_t address)
{
    g_array_append_val(builder->entries, address);
}

struct rule_table *builder_rules(struct builder *builder)
{
    return builder->rules;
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

static int symbol_compare(const void *a, const void *b)
{
    const struct symbol *left = a, *right = b;

    return COMPARE(left->address, right->address);
}

static int range_compare(const void *range, const void *address)
{
    const struct symbol *symbol = range;
    const uint64_t wanted = *(const uint64_t *)address;

    return wanted < symbol->address ? 1 : wanted - symbol->address < symbol->size ? 0 : -1;
}

const struct symbol *range_find(GArray *ranges, uint64_t address)
{
    guint index;

    return g_array_binary_search(ranges, &address, range_compare, &index)
               ? &g_array_index(ranges, struct symbol, index)
               : NULL;
}

struct symbol builder_function_at(struct builder *builder, uint64_t address)
{
    if (builder->sorted_functions != builder->functions->len)
        g_array_sort(builder->functions, symbol_compare);
    builder->sorted_functions = builder->functions->len;
    const struct symbol *function = range_find(builder->functions, address);

    return function ? *function : (struct symbol){0};
}

static int address_compare(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

    return COMPARE(left, right);
}

uint64_t builder_next_entry(struct builder *builder, uint64_t address)
{
    guint low = 0, high = builder->entries->len;

    if (builder->sorted_entries != high)
        g_array_sort(builder->entries, address_compare);
    builder->sorted_entries = high;
    while (low < high) {
        const guint middle = low + (high - low) / 2;

        if (g_array_index(builder->entries, uint64_t, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < builder->entries->len ? g_array_index(builder->entries, uint64_t, low)
                                       : UINT64_MAX;
}

/* Among aliases, the name that a programmer would have written comes first: write, not __write. */
static int candidate_compare(const void *a, const void *b, void *names)
{
    const struct candidate *left = a, *right = b;
    const char *first = (const char *)names + left->symbol.name;
    const char *second = (const char *)names + right->symbol.name;
    int order = symbol_compare(a, b);

    if (!order)
        order = !left->symbol.size - !right->symbol.size;
    if (!order)
        order = (int)left->binding - (int)right->binding;
    if (!order)
        order = (int)strspn(first, "_") - (int)strspn(second, "_");
    if (!order)
        order = (int)strlen(first) - (int)strlen(second);
    return order ? order : strcmp(first, second);
}

/* A label within a sized function, or within the code of another label, names nothing. */
static uint32_t label_size(struct builder *builder, const GArray *symbols, uint64_t address)
{
    const struct symbol *last =
        symbols->len ? &g_array_index(symbols, struct symbol, symbols->len - 1) : NULL;
    const struct symbol function = builder_function_at(builder, address);

    return function.address == address && !(last && address - last->address < last->size)
               ? function.size
               : 0;
}

static GArray *symbols_choose(struct builder *builder)
{
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));

    g_array_sort_with_data(builder->candidates, candidate_compare, builder->symbol_names->str);
    for (guint i = 0; i < builder->candidates->len; i++) {
        const struct candidate *candidate =
            &g_array_index(builder->candidates, struct candidate, i);

        struct symbol symbol = candidate->symbol;

        if (i && symbol.address == candidate[-1].symbol.address)
            continue;
        symbol.size = symbol.size ? symbol.size : label_size(builder, symbols, symbol.address);
        if (!symbol.size)
            continue;
        g_autofree char *name = name_of_symbol(builder->symbol_names->str + symbol.name);

        symbol.name = name_add(builder->names, name);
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

    builder_function_at(builder, 0);
    g_array_sort(builder->locking, symbol_compare);
    g_array_sort(builder->roles, symbol_compare);
    g_byte_array_append(out, (const uint8_t *)&header, sizeof(header));
    section_append_array(out, SECTION_SEGMENTS, builder->segments);
    section_append_array(out, SECTION_SYMBOLS, symbols);
    section_append_array(out, SECTION_FUNCTIONS, builder->functions);
    section_append_array(out, SECTION_LOCKING, builder->locking);
    section_append_array(out, SECTION_UNWIND_ROWS, rule_table_rows(builder->rules));
    section_append_array(out, SECTION_RULES, rule_table_rules(builder->rules));
    section_append(out, SECTION_RUNTIME, &builder->runtime,
                   builder->runtime.language ? sizeof(builder->runtime) : 0);
    section_append_array(out, SECTION_ROLES, builder->roles);
    section_append(out, SECTION_NAMES, builder->names->str, builder->names->len);
    return g_byte_array_free_to_bytes(out);
}
