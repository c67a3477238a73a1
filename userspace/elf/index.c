#include "elf/index.h"

/* How far back to look for a symbol that holds smaller ones, as hand-written assembly has. */
#define NESTED_SYMBOLS 8

struct index *index_open(GBytes *bytes, uint64_t id)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    struct index index = {.header = (const struct index_header *)data};
    size_t at = sizeof(*index.header);

    if (size < at || index.header->magic != INDEX_MAGIC || index.header->id != id)
        return NULL;
    for (enum section section = 0; section < SECTIONS; section++) {
        const uint64_t length = index.header->bytes[section];

        if (length > size - at || length % 8)
            return NULL;
        index.sections[section] = data + at;
        at += length;
    }
    /* The names come last, so a final zero ends every one of them. */
    if (at != size || !index.header->bytes[SECTION_NAMES] || data[size - 1])
        return NULL;
    index.bytes = g_bytes_ref(bytes);
    return g_memdup2(&index, sizeof(index));
}

void index_close(struct index *index)
{
    g_bytes_unref(index->bytes);
    g_free(index);
}

const char *index_name(const struct index *index, uint64_t name)
{
    return name < index->header->bytes[SECTION_NAMES]
               ? (const char *)index->sections[SECTION_NAMES] + name
               : "";
}

const struct runtime *index_runtime(const struct index *index)
{
    const struct runtime *runtime = index->sections[SECTION_RUNTIME];

    return index->header->bytes[SECTION_RUNTIME] == sizeof(*runtime) && runtime->language &&
                   runtime->language < LANGUAGES
               ? runtime
               : NULL;
}

static const struct segment *segment_find(const struct index *index, size_t field, uint64_t place)
{
    const struct segment *segments = index->sections[SECTION_SEGMENTS];

    for (size_t i = 0; i < index->header->bytes[SECTION_SEGMENTS] / sizeof(*segments); i++)
        if (place - G_STRUCT_MEMBER(uint64_t, &segments[i], field) < segments[i].size)
            return &segments[i];
    return NULL;
}

const struct segment *index_segment_at_offset(const struct index *index, uint64_t offset)
{
    return segment_find(index, offsetof(struct segment, offset), offset);
}

const struct segment *index_segment_at_address(const struct index *index, uint64_t address)
{
    return segment_find(index, offsetof(struct segment, address), address);
}

const struct symbol *index_lookup(const struct index *index, enum section section, uint64_t address)
{
    const struct symbol *symbols = index->sections[section];
    size_t low = 0, high = index->header->bytes[section] / sizeof(*symbols);

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (symbols[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t back = 1; back <= MIN(low, NESTED_SYMBOLS); back++)
        if (address - symbols[low - back].address < symbols[low - back].size)
            return &symbols[low - back];
    return NULL;
}
