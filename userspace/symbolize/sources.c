#include "symbolize/sources.h"

#include "base/error.h"
#include "elf/index.h"
#include "index/debug_files.h"

#define FILES_NAMED 5

struct build {
    char *path;
    GTree *locations; /* by address: a LOCATION_TYPE, or NULL */
};

struct sources {
    bool lines;
    GHashTable *builds; /* by build ID */
};

static void build_free(void *item)
{
    struct build *build = item;

    g_free(build->path);
    g_tree_unref(build->locations);
    g_free(build);
}

static void location_free(void *location)
{
    if (location)
        g_variant_unref(location);
}

static int address_compare(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

struct sources *sources_new(bool lines)
{
    const struct sources sources = {
        lines, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, build_free)};

    return g_memdup2(&sources, sizeof(sources));
}

void sources_free(struct sources *sources)
{
    g_hash_table_unref(sources->builds);
    g_free(sources);
}

static const char *build_id_at(const struct dictionary *dictionary, const struct frame *frame)
{
    return string_at(dictionary, file_at(dictionary, frame->file)->build_id);
}

void sources_note(struct sources *sources, const struct summary *summary)
{
    const struct dictionary *dictionary = &summary->dictionary;

    for (uint32_t i = 1; i < dictionary_length(dictionary, FRAMES); i++) {
        const struct frame *frame = frame_at(dictionary, i);
        const char *id = build_id_at(dictionary, frame);

        if (!*id || !frame->address || !(sources->lines || frame->unnamed))
            continue;
        struct build *build = g_hash_table_lookup(sources->builds, id);

        if (!build) {
            build = g_new(struct build, 1);
            build->path = g_strdup(string_at(dictionary, file_at(dictionary, frame->file)->path));
            build->locations = g_tree_new_full(address_compare, NULL, NULL, location_free);
            g_hash_table_insert(sources->builds, g_strdup(id), build);
        }
        g_tree_insert(build->locations, GUINT_TO_POINTER(frame->address), NULL);
    }
}

/* Returns whether a debug file was found. */
static bool build_look_up(struct build *build, const char *id, struct debug_files *files,
                          bool lines)
{
    g_autofree uint32_t *addresses = g_new(uint32_t, g_tree_nnodes(build->locations));
    size_t count = 0;

    for (GTreeNode *each = g_tree_node_first(build->locations); each; each = g_tree_node_next(each))
        addresses[count++] = GPOINTER_TO_UINT(g_tree_node_key(each));
    g_autoptr(debug_result_t) result = debug_files_look_up(
        files, (struct debug_lookup){build->path, NULL, id, addresses, count, lines,
                                     g_str_equal(build->path, KERNEL_FILE)});

    for (size_t i = 0; result && i < MIN(count, g_variant_n_children(result->locations)); i++)
        g_tree_insert(build->locations, GUINT_TO_POINTER(addresses[i]),
                      g_variant_get_child_value(result->locations, i));
    return result && result->has_lines;
}

static int size_compare(const void *a, const void *b)
{
    const struct build *left = *(void *const *)a, *right = *(void *const *)b;

    return COMPARE(g_tree_nnodes(right->locations), g_tree_nnodes(left->locations));
}

static void lacking_say(GPtrArray *builds)
{
    g_autoptr(GString) names = g_string_new(NULL);

    g_ptr_array_sort(builds, size_compare);
    for (guint i = 0; i < MIN(builds->len, FILES_NAMED); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               path_base(((const struct build *)builds->pdata[i])->path));
    if (builds->len > FILES_NAMED)
        g_string_append_printf(names, " and %u more", builds->len - FILES_NAMED);
    error_say(
        "no debug file matches %s; give its directory with --debug-dir, or set DEBUGINFOD_URLS",
        names->str);
}

void sources_look_up(struct sources *sources, const GPtrArray *directories)
{
    g_autoptr(GPtrArray) lacking = g_ptr_array_new();
    struct debug_files *files = debug_files_new(directories);
    GHashTableIter each;
    void *id, *build;

    for (g_hash_table_iter_init(&each, sources->builds);
         g_hash_table_iter_next(&each, &id, &build);)
        if (!build_look_up(build, id, files, sources->lines) &&
            !g_str_equal(((struct build *)build)->path, "[vdso]"))
            g_ptr_array_add(lacking, build);
    if (debug_files_problem(files))
        error_say("%s", debug_files_problem(files));
    else if (lacking->len)
        lacking_say(lacking);
    debug_files_free(files);
}

/* Appends what a frame becomes, outermost first. */
static void frame_expand(const struct sources *sources, struct dictionary *dictionary,
                         struct frame frame, GArray *frames)
{
    const struct build *build =
        g_hash_table_lookup(sources->builds, build_id_at(dictionary, &frame));
    GVariant *location =
        build ? g_tree_lookup(build->locations, GUINT_TO_POINTER(frame.address)) : NULL;
    g_autoptr(GVariant) places = NULL;
    const char *symbol = "", *function = "", *source = "";

    if (location)
        g_variant_get(location, "(&s@a(ssu))", &symbol, &places);
    size_t left = places ? MIN(g_variant_n_children(places), DEEPEST_INLINING) : 0;

    do {
        if (left)
            g_variant_get_child(places, --left, "(&s&su)", &function, &source, &frame.line);
        const char *name = !frame.inlined && *symbol ? symbol : function;

        if (frame.inlined || (frame.unnamed && *name)) {
            frame.function = dictionary_add_string(dictionary, *name ? name : UNKNOWN_NAME);
            frame.unnamed = !*name;
        }
        frame.source = dictionary_add_string(dictionary, source);
        *ARRAY_AT(frames, uint32_t, frames->len) = dictionary_add(dictionary, FRAMES, &frame);
        frame.inlined = true;
    } while (left);
}

/* For each stack that there was, the one that replaces it. The caller frees them. */
static uint32_t *stacks_expand(const struct sources *sources, struct dictionary *dictionary)
{
    const uint32_t frame_count = dictionary_length(dictionary, FRAMES);
    const uint32_t stack_count = dictionary_length(dictionary, STACKS);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree guint *firsts = g_new0(guint, frame_count + 1);
    g_autofree uint32_t *depths = g_new0(uint32_t, stack_count);
    uint32_t *stacks = g_new0(uint32_t, stack_count);

    for (uint32_t i = 0; i < frame_count; i++) {
        frame_expand(sources, dictionary, *frame_at(dictionary, i), frames);
        firsts[i + 1] = frames->len;
    }
    for (uint32_t i = 1; i < stack_count; i++) {
        const struct stack old = *stack_at(dictionary, i);
        const guint first = firsts[old.frame];
        const guint end = depths[old.callers] < DEEPEST_STACK ? firsts[old.frame + 1] : first + 1;

        stacks[i] = stacks[old.callers];
        depths[i] = depths[old.callers] + end - first;
        for (guint j = first; j < end; j++)
            stacks[i] = dictionary_add(
                dictionary, STACKS, &(struct stack){stacks[i], g_array_index(frames, uint32_t, j)});
    }
    return stacks;
}

/* A wait's caller is the name of one of its frames, which may now have a better one. */
static uint32_t wait_rename(struct dictionary *dictionary, const struct key *old, uint32_t stack)
{
    struct wait wait = *wait_at(dictionary, old->wait);

    for (uint32_t at = old->stack; at && stack; at = stack_at(dictionary, at)->callers) {
        while (leaf_of(dictionary, stack)->inlined)
            stack = stack_at(dictionary, stack)->callers;
        if (leaf_of(dictionary, at)->function == wait.caller) {
            wait.caller = leaf_of(dictionary, stack)->function;
            break;
        }
        stack = stack_at(dictionary, stack)->callers;
    }
    return dictionary_add(dictionary, WAITS, &wait);
}

void sources_apply(const struct sources *sources, struct summary *summary)
{
    struct dictionary *dictionary = &summary->dictionary;
    g_autofree uint32_t *stacks = stacks_expand(sources, dictionary);

    for (uint32_t i = 1; i < dictionary_length(dictionary, KEYS); i++) {
        struct key *key = (struct key *)table_at(&dictionary->tables[KEYS], i);

        if (key->wait)
            key->wait = wait_rename(dictionary, key, stacks[key->stack]);
        key->stack = stacks[key->stack];
    }
}
