#include "capture/side_tables.h"
#include "capture/handle.h"
#include "capture/map_memory.h"

#include <sys/mman.h>

/* All that is mapped counts as resident, so a large table is gone through this much at a time. */
#define ITEMS_AT_A_TIME 65536

/* One side of a table. */
struct region {
    int map;
    size_t first, items, item_bytes;
};

static struct region region_of(int map, uint32_t side, size_t items, size_t item_bytes)
{
    return (struct region){map, side * items, items, item_bytes};
}

static void *region_open(struct region region)
{
    return map_memory_open(region.map, region.first * region.item_bytes,
                           MAX(region.items, 1) * region.item_bytes, PROT_READ | PROT_WRITE);
}

/* Gives each item to `visit`; or if that is NULL, clears it. */
static bool region_visit(struct region region,
                         void (*visit)(void *context, uint32_t index, const void *item),
                         void *context)
{
    for (size_t done = 0; done < region.items; done += ITEMS_AT_A_TIME) {
        const size_t items = MIN(region.items - done, ITEMS_AT_A_TIME);
        char *memory =
            region_open((struct region){region.map, region.first + done, items, region.item_bytes});

        if (!memory)
            return false;
        if (!visit)
            memset(memory, 0, items * region.item_bytes);
        for (size_t i = 0; visit && i < items; i++)
            visit(context, done + i, memory + i * region.item_bytes);
        map_memory_close(memory, items * region.item_bytes);
    }
    return true;
}

enum table_id {
    TABLE_ROWS,
    TABLE_LABELS,
    TABLE_SLOTS,
    TABLE_COUNTERS,
    SIDE_TABLES
};

static struct region table_region(const struct capture *capture, uint32_t side, enum table_id table)
{
    const struct layout *layout = &capture->about.settings.layout;
    const struct region regions[SIDE_TABLES] = {
        region_of(MAP(capture, rows), side, (size_t)layout->rows + layout->reserved,
                  sizeof(struct row)),
        region_of(MAP(capture, label_slots), side, (size_t)layout->labels + layout->reserved,
                  sizeof(struct labels_slot)),
        region_of(MAP(capture, blob_slots), side, layout->slots, sizeof(struct blob)),
        region_of(MAP(capture, counters), side, (size_t)layout->cpus * layout->profiles,
                  sizeof(struct counters))};

    return regions[table];
}

/* The paths may still be growing. */
static size_t words_mapped(const struct snapshot *snapshot, enum blob_table table)
{
    const uint32_t room = snapshot->layout.blobs[table].words;

    return table == BLOBS_PATHS ? room : MIN(snapshot->side.use.words[table], room);
}

static bool words_open(const struct capture *capture, uint32_t side, enum blob_table table,
                       struct snapshot *snapshot)
{
    const struct layout *layout = &snapshot->layout;

    snapshot->words[table] = region_open((struct region){
        MAP(capture, blob_words), (size_t)side * layout->words + layout->blobs[table].first_word,
        words_mapped(snapshot, table), sizeof(uint64_t)});
    return snapshot->words[table];
}

struct copier {
    struct snapshot *snapshot;
    uint32_t *labels; /* for each slot, their place in the snapshot */
};

static void labels_copy(void *context, uint32_t index, const void *item)
{
    const struct copier *copier = context;
    const struct labels_slot *slot = item;

    if (!slot->hash)
        return;
    copier->labels[index] = copier->snapshot->labels->len;
    g_array_append_val(copier->snapshot->labels, slot->labels);
}

/* The hash has done its work, and makes room for what the rows are sorted by. */
static void row_copy(void *context, G_GNUC_UNUSED uint32_t index, const void *item)
{
    const struct copier *copier = context;
    struct row row = *(const struct row *)item;

    if (!row.sum.count && !row.sum.open)
        return;
    row.labels = copier->labels[row.labels];
    row.hash = row.stack ? copier->snapshot->slots[row.stack - 1].start : 0;
    g_array_append_val(copier->snapshot->rows, row);
}

static int row_compare(const void *a, const void *b)
{
    return COMPARE(((const struct row *)a)->hash, ((const struct row *)b)->hash);
}

bool side_tables_open(const struct capture *capture, uint32_t side, bool active,
                      struct snapshot *snapshot)
{
    const struct region labels = table_region(capture, side, TABLE_LABELS);

    snapshot->slots = region_open(table_region(capture, side, TABLE_SLOTS));
    if (!snapshot->slots || !words_open(capture, side, BLOBS_PATHS, snapshot))
        return false;
    if (active)
        return true;
    g_autofree uint32_t *places = g_new0(uint32_t, labels.items);
    struct copier copier = {snapshot, places};

    snapshot->labels = g_array_new(FALSE, FALSE, sizeof(struct labels));
    snapshot->rows = g_array_sized_new(FALSE, FALSE, sizeof(struct row), snapshot->side.use.rows);
    snapshot->counters = region_open(table_region(capture, side, TABLE_COUNTERS));
    if (!snapshot->counters || !region_visit(labels, labels_copy, &copier))
        return false;
    if (!region_visit(table_region(capture, side, TABLE_ROWS), row_copy, &copier))
        return false;
    g_array_sort(snapshot->rows, row_compare);
    return words_open(capture, side, BLOBS_STACKS, snapshot) &&
           words_open(capture, side, BLOBS_FUNCTIONS, snapshot);
}

void side_tables_close(struct snapshot *snapshot)
{
    const struct layout *layout = &snapshot->layout;

    map_memory_close(snapshot->slots, layout->slots * sizeof(struct blob));
    for (enum blob_table table = 0; table < BLOB_TABLES; table++)
        map_memory_close(snapshot->words[table],
                         MAX(words_mapped(snapshot, table), 1) * sizeof(uint64_t));
    map_memory_close(snapshot->counters,
                     (size_t)layout->cpus * layout->profiles * sizeof(struct counters));
    g_clear_pointer(&snapshot->rows, g_array_unref);
    g_clear_pointer(&snapshot->labels, g_array_unref);
}

bool side_tables_clear(const struct capture *capture, uint32_t side)
{
    for (enum table_id table = 0; table < SIDE_TABLES; table++)
        if (!region_visit(table_region(capture, side, table), NULL, NULL))
            return false;
    return true;
}
