#include "elf/runtimes/code.h"

/* A function that a hostile file makes up can be all references. */
#define MOST_REFERENCES 65536
#define MOST_USERS 1024
#define MOST_COLD_PARTS 32
#define MARGIN 4
#define WILDCARDS "*?"

static const char *const symbol_tables[] = {".dynsym", ".symtab"};

/* Goes through the symbols that the file defines and a glob matches. */
struct symbol_search {
    const char *pattern;
    size_t table;
    int index;
};

static bool symbol_next(const struct code *code, struct symbol_search *search, GElf_Sym *symbol)
{
    /* The start that has no wildcard tells most names from it at once. */
    const size_t literal = strcspn(search->pattern, WILDCARDS);
    struct elf_section table;

    for (; search->table < G_N_ELEMENTS(symbol_tables); search->table++, search->index = 0) {
        if (!section_find(code->elf, symbol_tables[search->table], &table))
            continue;
        while (gelf_getsym(table.data, search->index++, symbol)) {
            const char *name = elf_strptr(code->elf, table.header.sh_link, symbol->st_name);

            if (name && (!literal || *name == *search->pattern) && symbol->st_shndx != SHN_UNDEF &&
                !strncmp(name, search->pattern, literal) &&
                g_pattern_match_simple(search->pattern, name))
                return true;
        }
    }
    return false;
}

GElf_Sym code_symbol(const struct code *code, const char *pattern)
{
    GElf_Sym symbol;

    return symbol_next(code, &(struct symbol_search){.pattern = pattern}, &symbol) ? symbol
                                                                                   : (GElf_Sym){0};
}

static bool segment_find(const struct code *code, uint64_t address, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(code->elf, i, segment); i++)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment->p_offset <= code->image.size &&
                   segment->p_filesz <= MIN(code->image.size - segment->p_offset, UINT32_MAX);
    return false;
}

bool code_choose_segment(struct code *code, uint64_t address)
{
    return segment_find(code, address, &code->segment) && (code->segment.p_flags & PF_X);
}

struct cursor code_data(const struct code *code, uint64_t address)
{
    GElf_Phdr segment;

    if (!segment_find(code, address, &segment))
        return cursor_over(code->image.memory, 0);
    const uint64_t within = address - segment.p_vaddr;

    return cursor_over((const char *)code->image.memory + segment.p_offset + within,
                       segment.p_filesz - within);
}

uint64_t code_find_text(const struct code *code, const char *text, bool prefix)
{
    struct elf_section strings;

    if (!section_find(code->elf, ".rodata", &strings))
        return 0;
    const char *first = strings.data->d_buf;
    const char *found = memmem(first, strings.data->d_size, text, strlen(text) + !prefix);

    return found ? strings.header.sh_addr + (found - first) : 0;
}

struct reference_search code_search(const struct code *code, uint64_t to, uint64_t to_size)
{
    return (struct reference_search){.arch = code->arch,
                                     .code = code_data(code, code->segment.p_vaddr),
                                     .address = code->segment.p_vaddr,
                                     .to = to,
                                     .to_size = to_size};
}

GArray *code_references(const struct code *code, struct symbol from, uint64_t to, uint64_t to_size)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct reference));
    struct reference_search search = code_search(code, to, to_size);
    struct reference reference;

    /* An operand is known by the bytes on both sides of it. */
    search.address = from.address - MARGIN;
    search.code = code_data(code, search.address);
    search.code.end = search.code.at + MIN((uint64_t)from.size + 3 * MARGIN,
                                           (uint64_t)(search.code.end - search.code.at));
    while (found->len < MOST_REFERENCES && reference_next(&search, &reference))
        if (reference.from - from.address < from.size)
            g_array_append_val(found, reference);
    return found;
}

/* A compiler moves a function's rare paths to a part that starts with the frame already made. */
static bool part_is_cold(const struct code *code, struct symbol part)
{
    const struct unwind_rule rule = rule_table_at(builder_rules(code->builder), part.address);

    return part.size && rule.kind == RULE_OFFSET &&
           (rule.base != BASE_SP || rule.offset > code->arch->pushed_bytes);
}

void code_mark_loop(const struct code *code, uint64_t address)
{
    const struct symbol loop = builder_function_at(code->builder, address);
    g_autoptr(GArray) references =
        code_references(code, loop, code->segment.p_vaddr, code->segment.p_filesz);
    int parts = 0;

    rule_table_mark(builder_rules(code->builder), loop.address, loop.size, MARK_LOOP);
    for (guint i = 0; i < references->len && parts < MOST_COLD_PARTS; i++) {
        const struct reference *jump = &g_array_index(references, struct reference, i);
        const struct symbol part = builder_function_at(code->builder, jump->to);

        if (jump->kind == REFERENCE_JUMP && part_is_cold(code, part) &&
            !(rule_table_at(builder_rules(code->builder), part.address).marks & MARK_LOOP)) {
            rule_table_mark(builder_rules(code->builder), part.address, part.size, MARK_LOOP);
            parts++;
        }
    }
}

static int target_compare(const void *a, const void *b)
{
    const struct symbol *left = a, *right = b;

    return left->address >= right->address + right->size  ? 1
           : right->address >= left->address + left->size ? -1
                                                          : 0;
}

/*
 * Gives each function that refers to a target the role that the target has for a name. Returns
 * those that are only cold parts. It reads all of the code, which takes a tenth of a second for
 * Node.
 */
static GArray *targets_mark_users(const struct code *code, GArray *targets,
                                  enum reference_kind kind)
{
    GArray *cold = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    struct reference reference;
    guint users = 0, index;

    if (!targets->len)
        return cold;
    g_array_sort(targets, target_compare);
    const struct symbol *all = (const struct symbol *)targets->data;
    const uint64_t span = all[targets->len - 1].address + all[targets->len - 1].size - all->address;

    struct reference_search search = code_search(code, all->address, span);

    while (users < MOST_USERS && reference_next(&search, &reference)) {
        if (reference.kind != kind ||
            !g_array_binary_search(targets, &(struct symbol){reference.to, 1, 0}, target_compare,
                                   &index) ||
            reference.from - all[index].address < all[index].size)
            continue;
        struct symbol user = builder_function_at(code->builder, reference.from);

        user.name = all[index].name;
        builder_add_role(code->builder, user, user.name);
        if (part_is_cold(code, user))
            g_array_append_val(cold, user);
        users++;
    }
    return cold;
}

void code_mark_users(const struct code *code, const struct used_text *texts, size_t count)
{
    g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    struct elf_section strings;

    if (!section_find(code->elf, ".rodata", &strings))
        return;
    const char *first = strings.data->d_buf, *end = first + strings.data->d_size;

    for (size_t i = 0; i < count; i++) {
        const size_t size = strlen(texts[i].text) + 1;

        for (const char *at = first;
             copies->len < MOST_USERS && (at = memmem(at, end - at, texts[i].text, size));
             at += size)
            g_array_append_vals(
                copies, &(struct symbol){strings.header.sh_addr + (at - first), 1, texts[i].role},
                1);
    }
    g_autoptr(GArray) cold = targets_mark_users(code, copies, REFERENCE_DATA);

    g_array_unref(targets_mark_users(code, cold, REFERENCE_JUMP));
}

void code_mark_named(const struct code *code, const char *pattern, enum frame_role role)
{
    struct symbol_search search = {.pattern = pattern};
    GElf_Sym symbol;

    for (int found = 0; found < MOST_USERS && symbol_next(code, &search, &symbol); found++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            builder_add_role(code->builder, (struct symbol){symbol.st_value, symbol.st_size, 0},
                             role);
}
