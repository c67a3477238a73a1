#include "query/alignment.h"

struct namesakes {
    const char *path, *build_id;
    bool rebuilt;
};

static void files_note(GHashTable *by_name, const struct dictionary *dictionary)
{
    for (uint32_t i = 0; i < dictionary_length(dictionary, FILES); i++) {
        const struct namesakes own = {string_at(dictionary, file_at(dictionary, i)->path),
                                      string_at(dictionary, file_at(dictionary, i)->build_id),
                                      false};
        struct namesakes *all = g_hash_table_lookup(by_name, path_base(own.path));

        if (!all) {
            g_hash_table_insert(by_name, (void *)path_base(own.path), g_memdup2(&own, sizeof(own)));
            continue;
        }
        all->rebuilt |= !g_str_equal(all->build_id, own.build_id);
        if (strcmp(own.path, all->path) > 0)
            all->path = own.path;
    }
}

static const struct namesakes *namesakes_of(GHashTable *by_name,
                                            const struct dictionary *dictionary, uint32_t file)
{
    return g_hash_table_lookup(by_name,
                               path_base(string_at(dictionary, file_at(dictionary, file)->path)));
}

static void dictionary_align(GHashTable *by_name, struct dictionary *dictionary)
{
    for (uint32_t i = 1; i < dictionary_length(dictionary, FILES); i++)
        table_at(&dictionary->tables[FILES], i)[COLUMN(file, path)] =
            dictionary_add_string(dictionary, namesakes_of(by_name, dictionary, i)->path);
    for (uint32_t i = 1; i < dictionary_length(dictionary, FRAMES); i++) {
        struct frame *frame = (struct frame *)table_at(&dictionary->tables[FRAMES], i);
        const struct namesakes *all = namesakes_of(by_name, dictionary, frame->file);

        if (frame->language && frame->source)
            frame->source = file_at(dictionary, frame->file)->path;
        if (frame->unnamed && all->rebuilt &&
            !g_str_equal(string_at(dictionary, frame->function), UNKNOWN_NAME)) {
            g_autofree char *name = g_strconcat(path_base(all->path), "+0x?", NULL);

            frame->function = dictionary_add_string(dictionary, name);
        }
    }
}

void dictionaries_align(struct dictionary *first, struct dictionary *second)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

    files_note(by_name, first);
    files_note(by_name, second);
    dictionary_align(by_name, first);
    dictionary_align(by_name, second);
}
