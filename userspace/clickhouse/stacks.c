#include "clickhouse/stacks.h"

#include "clickhouse/insert.h"
#include "clickhouse/select.h"
#include "summary/context.h"

#include <inttypes.h>

/* Names are chosen by whoever runs a process, so the hash must be one that they cannot steer. */
uint64_t content_id(const uint64_t *numbers, size_t count, const char *const *texts)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    uint64_t digest[4];
    gsize size = sizeof(digest);

    g_checksum_update(checksum, (const guchar *)numbers, (gssize)(count * sizeof(*numbers)));
    for (; texts && *texts; texts++)
        g_checksum_update(checksum, (const guchar *)*texts, (gssize)strlen(*texts) + 1);
    g_checksum_get_digest(checksum, (guint8 *)digest, &size);
    return MAX(digest[0], 1);
}

static uint64_t *frames_ids(const struct dictionary *dictionary)
{
    uint64_t *ids = g_new(uint64_t, dictionary_length(dictionary, FRAMES));

    for (uint32_t i = 0; i < dictionary_length(dictionary, FRAMES); i++) {
        const struct frame *frame = frame_at(dictionary, i);
        const struct file *file = file_at(dictionary, frame->file);
        const uint64_t numbers[] = {frame->context, frame->line, frame->inlined, frame->unnamed,
                                    frame->role};

        ids[i] = content_id(numbers, G_N_ELEMENTS(numbers),
                            (const char *[]){string_at(dictionary, frame->function),
                                             string_at(dictionary, file->path),
                                             string_at(dictionary, file->build_id),
                                             string_at(dictionary, frame->language),
                                             string_at(dictionary, frame->source), NULL});
    }
    return ids;
}

struct content_ids content_ids_of(const struct dictionary *dictionary)
{
    uint64_t *frames = frames_ids(dictionary);
    uint64_t *ids = g_new0(uint64_t, dictionary_length(dictionary, STACKS));

    /* Callers come first. */
    for (uint32_t i = 1; i < dictionary_length(dictionary, STACKS); i++) {
        const struct stack *stack = stack_at(dictionary, i);

        ids[i] = content_id((uint64_t[]){ids[stack->callers], frames[stack->frame]}, 2, NULL);
    }
    return (struct content_ids){frames, ids};
}

void content_ids_clear(struct content_ids *ids)
{
    g_free(ids->frames);
    g_free(ids->stacks);
}

/* Clears the flags of those that the table has. */
static void known_clear(struct connection *connection, const char *table, uint64_t period,
                        const uint64_t *ids, bool *wanted, uint32_t count)
{
    g_autoptr(select_t) select =
        select_new(connection, NULL, &(struct column){"id", COLUMN_KEY}, 1);
    g_autoptr(GArray) asked = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GHashTable) places = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree char *condition = g_strdup_printf("period = %" PRIu64, period);

    for (uint32_t i = 0; i < count; i++) {
        if (wanted[i]) {
            g_array_append_val(asked, ids[i]);
            g_hash_table_insert(places, (void *)&ids[i], &wanted[i]);
        }
    }
    for (select_by_ids(select, table, condition, asked); select_next(select);) {
        bool *flag = g_hash_table_lookup(places, &(uint64_t){select_value(select, 0)});

        if (flag)
            *flag = false;
    }
}

static void frame_insert(struct insert *insert, const struct dictionary *dictionary,
                         const struct frame *frame)
{
    const struct file *file = file_at(dictionary, frame->file);

    insert_text(insert, "function", string_at(dictionary, frame->function));
    insert_text(insert, "file", string_at(dictionary, file->path));
    insert_text(insert, "build_id", string_at(dictionary, file->build_id));
    insert_text(insert, "context", context_name(frame->context));
    insert_text(insert, "language", string_at(dictionary, frame->language));
    insert_text(insert, "source", string_at(dictionary, frame->source));
    insert_number(insert, "line", frame->line);
    insert_number(insert, "inlined", frame->inlined);
    insert_number(insert, "unnamed", frame->unnamed);
    insert_number(insert, "role", frame->role);
}

static void row_start(struct insert *insert, uint64_t period, uint64_t id)
{
    insert_row(insert);
    insert_number(insert, "period", period);
    insert_number(insert, "id", id);
}

void stacks_send(struct connection *connection, const struct dictionary *dictionary,
                 const struct content_ids *ids, uint64_t period)
{
    const uint32_t stack_count = dictionary_length(dictionary, STACKS);
    const uint32_t frame_count = dictionary_length(dictionary, FRAMES);
    g_autofree bool *new_stacks = g_new0(bool, stack_count);
    g_autofree bool *new_frames = g_new0(bool, frame_count);
    g_autoptr(insert_t) stacks = insert_new("stacks"), frames = insert_new("frames");

    for (uint32_t i = 1; i < dictionary_length(dictionary, KEYS); i++)
        new_stacks[key_at(dictionary, i)->stack] = key_at(dictionary, i)->stack != 0;
    known_clear(connection, "stacks", period, ids->stacks, new_stacks, stack_count);
    for (uint32_t i = 1; i < stack_count; i++) {
        size_t depth = 0;

        if (!new_stacks[i])
            continue;
        for (uint32_t at = i; at; at = stack_at(dictionary, at)->callers, depth++)
            new_frames[stack_at(dictionary, at)->frame] = true;
        row_start(stacks, period, ids->stacks[i]);
        insert_array(stacks, "frames", depth);
        for (uint32_t at = i; at; at = stack_at(dictionary, at)->callers)
            insert_number(stacks, NULL, ids->frames[stack_at(dictionary, at)->frame]);
    }
    known_clear(connection, "frames", period, ids->frames, new_frames, frame_count);
    for (uint32_t i = 0; i < frame_count; i++) {
        if (new_frames[i]) {
            row_start(frames, period, ids->frames[i]);
            frame_insert(frames, dictionary, frame_at(dictionary, i));
        }
    }
    insert_send(frames, connection); /* first, as a stack that is there is never looked into */
    insert_send(stacks, connection);
}

static GArray *ids_list(const struct table *ids)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    for (uint32_t i = 1; i < ids->length; i++)
        g_array_append_vals(
            list, &(uint64_t){table_at(ids, i)[0] | (uint64_t)table_at(ids, i)[1] << 32}, 1);
    return list;
}

static uint32_t unknown_frame(struct dictionary *dictionary)
{
    const struct frame frame = {dictionary_add_string(dictionary, UNKNOWN_NAME), .unnamed = true};

    return dictionary_add(dictionary, FRAMES, &frame);
}

/* The dictionary's frame for each of `ids`, or 0. The caller frees them. */
static uint32_t *frames_fetch(struct connection *connection, struct dictionary *dictionary,
                              struct table *ids, const char *periods)
{
    enum {
        ID,
        FUNCTION,
        PATH,
        BUILD_ID,
        CONTEXT,
        LANGUAGE,
        SOURCE,
        LINE,
        INLINED,
        UNNAMED,
        ROLE
    };
    static const struct column columns[] = {
        [ID] = {"id", COLUMN_NUMBER},           [FUNCTION] = {"function", COLUMN_TEXT},
        [PATH] = {"file", COLUMN_TEXT},         [BUILD_ID] = {"build_id", COLUMN_TEXT},
        [CONTEXT] = {"context", COLUMN_TEXT},   [LANGUAGE] = {"language", COLUMN_TEXT},
        [SOURCE] = {"source", COLUMN_TEXT},     [LINE] = {"line", COLUMN_NUMBER},
        [INLINED] = {"inlined", COLUMN_NUMBER}, [UNNAMED] = {"unnamed", COLUMN_NUMBER},
        [ROLE] = {"role", COLUMN_NUMBER}};
    g_autoptr(select_t) select = SELECT_NEW(connection, dictionary, columns);
    g_autoptr(GArray) list = ids_list(ids);
    uint32_t *frames = g_new0(uint32_t, ids->length);

    for (select_by_ids(select, "frames", periods, list); select_next(select);) {
        const uint32_t place = ids_intern(ids, select_value(select, ID));
        const struct file file = {select_value(select, PATH), select_value(select, BUILD_ID)};
        const struct frame frame = {
            .function = select_value(select, FUNCTION),
            .file = dictionary_add(dictionary, FILES, &file),
            .context = MAX(context_find(select_text(select, CONTEXT), NULL), CONTEXT_UNKNOWN),
            .unnamed = select_value(select, UNNAMED) != 0,
            .source = select_value(select, SOURCE),
            .line = select_value(select, LINE),
            .inlined = select_value(select, INLINED) != 0,
            .language = select_value(select, LANGUAGE),
            .role = select_value(select, ROLE)};

        if (place <= list->len)
            frames[place] = dictionary_add(dictionary, FRAMES, &frame);
    }
    return frames;
}

uint32_t *stacks_fetch(struct connection *connection, struct dictionary *dictionary,
                       const struct table *ids, const char *periods)
{
    static const struct column columns[] = {{"id", COLUMN_NUMBER}, {"frames", COLUMN_ARRAY}};
    g_autoptr(select_t) select = SELECT_NEW(connection, NULL, columns);
    g_autoptr(GArray) list = ids_list(ids);
    uint32_t *stacks = g_new0(uint32_t, ids->length);
    struct table frame_ids, nodes; /* a tree like the dictionary's, but of places in frame_ids */

    table_init(&frame_ids, 2);
    table_init(&nodes, TABLE_WIDTH(struct stack));
    for (select_by_ids(select, "stacks", periods, list); select_next(select);) {
        const uint64_t id = select_value(select, 0);
        uint32_t node = 0;

        for (guint i = MIN(select_length(select, 1), DEEPEST_STACK); i--;)
            node = table_intern(
                &nodes, &(struct stack){node, ids_intern(&frame_ids, select_item(select, 1, i))});
        if (table_has(ids, (uint32_t[]){id, id >> 32}))
            stacks[ids_intern((struct table *)ids, id)] = node;
    }
    g_autofree uint32_t *frames = frames_fetch(connection, dictionary, &frame_ids, periods);
    g_autofree uint32_t *copies = g_new0(uint32_t, nodes.length);

    for (uint32_t i = 1; i < nodes.length; i++) {
        const struct stack *node = (const struct stack *)table_at(&nodes, i);
        const uint32_t frame = frames[node->frame] ?: unknown_frame(dictionary);

        copies[i] =
            dictionary_add(dictionary, STACKS, &(struct stack){copies[node->callers], frame});
    }
    for (uint32_t i = 1; i < ids->length; i++)
        stacks[i] = stacks[i] ? copies[stacks[i]]
                              : dictionary_add(dictionary, STACKS,
                                               &(struct stack){0, unknown_frame(dictionary)});
    table_clear(&frame_ids);
    table_clear(&nodes);
    return stacks;
}
