#include "elf/runtimes/vm_structs.h"

#define MOST_ENTRIES 8192
#define LONGEST_VM_NAME 256

struct field_entry {
    uint64_t type, field, declared_type;
    uint32_t is_static, padding;
    uint64_t offset, address;
};

struct type_entry {
    uint64_t type, superclass;
    uint32_t flags[4];
    uint64_t size;
};

/* A copy of the file's variables. */
struct data {
    uint8_t *bytes;
    uint64_t address, size;
};

/* NULL unless there is room for that much. */
static uint8_t *data_at(const struct data *data, uint64_t address, uint64_t size)
{
    const uint64_t offset = address - data->address;

    return offset < data->size && size <= data->size - offset ? data->bytes + offset : NULL;
}

static bool data_get(const struct data *data, uint64_t address, void *out, size_t size)
{
    const uint8_t *at = data_at(data, address, size);

    return at && memcpy(out, at, size);
}

static void data_set(const struct data *data, uint64_t address, int64_t word)
{
    uint8_t *at = data_at(data, address, sizeof(word));

    if (at)
        memcpy(at, &word, sizeof(word));
}

static void data_relocate(const struct data *data, const struct code *code)
{
    struct elf_section section;
    GElf_Rela each;

    if (!section_find(code->elf, ".rela.dyn", &section))
        return;
    for (int i = 0; gelf_getrela(section.data, i, &each); i++)
        if (GELF_R_TYPE(each.r_info) == code->arch->relative_relocation)
            data_set(data, each.r_offset, each.r_addend);
}

/* From 17, offsets are filled in at start-up. */
static void data_initialize(const struct data *data, const struct code *code)
{
    struct reference_search search = code_search(code, data->address, data->size);

    for (struct reference each; reference_next(&search, &each);)
        if (each.kind == REFERENCE_STORE)
            data_set(data, each.to, each.value);
}

static char *name_at(const struct code *code, uint64_t address)
{
    const struct cursor text = code_data(code, address);

    return g_strndup((const char *)text.at, MIN(text.end - text.at, LONGEST_VM_NAME));
}

static uint64_t table_address(const struct data *data, const struct code *code, const char *symbol)
{
    uint64_t address = 0;

    data_get(data, code_symbol(code, symbol).st_value, &address, sizeof(address));
    return address;
}

void vm_structs_read(struct vm_structs *structs, const struct code *code)
{
    struct elf_section section;
    struct field_entry field;
    struct type_entry type;

    structs->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!section_find(code->elf, ".data", &section))
        return;
    g_autofree uint8_t *copy = g_memdup2(section.data->d_buf, section.data->d_size);
    const struct data data = {copy, section.header.sh_addr, section.data->d_size};

    data_relocate(&data, code);
    const uint64_t fields = table_address(&data, code, "gHotSpotVMStructs");
    const uint64_t types = table_address(&data, code, "gHotSpotVMTypes");

    data_initialize(&data, code);
    for (size_t i = 0;
         i < MOST_ENTRIES && data_get(&data, fields + i * sizeof(field), &field, sizeof(field)) &&
         field.type;
         i++) {
        g_autofree char *owner = name_at(code, field.type), *name = name_at(code, field.field);

        g_hash_table_insert(structs->values, g_strconcat(owner, "::", name, NULL),
                            GSIZE_TO_POINTER(field.is_static ? field.address : field.offset));
    }
    for (size_t i = 0; i < MOST_ENTRIES &&
                       data_get(&data, types + i * sizeof(type), &type, sizeof(type)) && type.type;
         i++)
        g_hash_table_insert(structs->values, name_at(code, type.type), GSIZE_TO_POINTER(type.size));
}

void vm_structs_clear(struct vm_structs *structs)
{
    g_clear_pointer(&structs->values, g_hash_table_unref);
}

int64_t vm_structs_find(const struct vm_structs *structs, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    void *value;

    for (char **name = each; *name; name++)
        if (g_hash_table_lookup_extended(structs->values, *name, NULL, &value))
            return (int64_t)GPOINTER_TO_SIZE(value);
    return -1;
}
