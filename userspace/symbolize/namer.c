#include "symbolize/namer.h"
#include "host/modules.h"
#include "stack.h"
#include "summary/context.h"
#include "summary/languages.h"
#include "symbolize/functions.h"

#include <inttypes.h>

#define GUEST_NAME "[guest]"
#define VDSO_FILE "[vdso]"
#define BPF_FILE "[bpf]"

/* A frame before it is named; see include/stack.h. */
struct place {
    uint64_t word;
    uint64_t source; /* 0 for a type that has none */
};

/* A stack without its leaf's value. */
struct chain {
    uint32_t callers;
    uint64_t leaf_source;
};

struct namer {
    const struct snapshot *snapshot;
    struct indexer *indexer;
    struct dictionary *dictionary;
    struct table places;
    GArray *frames;     /* for each place */
    GHashTable *chains; /* by their slots */
    GHashTable *paths;  /* strings, by ID */
};

struct namer *namer_new(const struct snapshot *snapshot, struct indexer *indexer,
                        struct dictionary *dictionary)
{
    struct namer *namer = g_new(struct namer, 1);

    namer->snapshot = snapshot;
    namer->indexer = indexer;
    namer->dictionary = dictionary;
    table_init(&namer->places, TABLE_WIDTH(struct place));
    namer->frames = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    namer->chains = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    namer->paths = g_hash_table_new(NULL, NULL);
    return namer;
}

void namer_free(struct namer *namer)
{
    table_clear(&namer->places);
    g_array_unref(namer->frames);
    g_hash_table_unref(namer->chains);
    g_hash_table_unref(namer->paths);
    g_free(namer);
}

uint32_t namer_path(struct namer *namer, uint64_t id)
{
    uint32_t string = GPOINTER_TO_UINT(g_hash_table_lookup(namer->paths, GSIZE_TO_POINTER(id)));

    if (!string) {
        g_autofree char *path = snapshot_path(namer->snapshot, id);

        string = dictionary_add_string(namer->dictionary, path ? path : UNKNOWN_NAME);
        g_hash_table_insert(namer->paths, GSIZE_TO_POINTER(id), GUINT_TO_POINTER(string));
    }
    return string;
}

static uint32_t file_add(struct namer *namer, uint32_t path, const struct index *index)
{
    const char *build_id = index ? index_name(index, index->header->build_id) : "";
    const struct file file = {path, dictionary_add_string(namer->dictionary, build_id)};

    return dictionary_add(namer->dictionary, FILES, &file);
}

static void frame_name_from(struct namer *namer, struct frame *frame, const char *function,
                            const char *file, const struct index *with_build_id)
{
    frame->function = dictionary_add_string(namer->dictionary, function);
    frame->file = file_add(namer, dictionary_add_string(namer->dictionary, file), with_build_id);
}

static void frame_name_as(struct namer *namer, struct frame *frame, const char *stand_in,
                          const char *file)
{
    frame_name_from(namer, frame, stand_in, file, NULL);
    frame->unnamed = true;
}

/* No kernel address goes into a summary, only its distance from the start of its code. */
static void frame_name_kernel(struct namer *namer, struct frame *frame, uint64_t address)
{
    const struct bpf_function *code = snapshot_bpf_function(namer->snapshot, address);
    const struct index *index = code ? NULL : indexer_kernel(namer->indexer);
    const struct segment *segment = index ? index_segment_at_address(index, address) : NULL;
    const struct symbol *symbol = segment ? index_lookup(index, SECTION_SYMBOLS, address) : NULL;
    const char *module = symbol && segment->name ? index_name(index, segment->name) : NULL;

    if (code && *code->name) {
        frame_name_from(namer, frame, code->name, BPF_FILE, NULL);
    } else if (symbol && (!module || modules_had(module, namer->snapshot->side.newest_module))) {
        frame_name_from(namer, frame, index_name(index, symbol->name),
                        module ? module : KERNEL_FILE, module ? NULL : index);
        frame->address = address - segment->address;
    } else {
        frame_name_as(namer, frame, UNKNOWN_NAME, KERNEL_FILE);
    }
}

static void frame_name_generated(struct namer *namer, struct frame *frame, uint64_t id,
                                 uint64_t address)
{
    const struct index *index = indexer_file(namer->indexer, id);
    const struct symbol *symbol = index ? index_lookup(index, SECTION_SYMBOLS, address) : NULL;

    if (symbol)
        frame_name_from(namer, frame, index_name(index, symbol->name), JIT_FILE, NULL);
    else
        frame_name_as(namer, frame, UNKNOWN_NAME, UNKNOWN_NAME);
}

/* In a runtime that is not supported, the native frames are all that there is to show. */
static enum frame_role frame_role(const struct index *index, uint64_t address)
{
    const struct runtime *runtime = index ? index_runtime(index) : NULL;

    if (!runtime || !runtime->supported)
        return ROLE_NONE;
    const struct symbol *special = index_lookup(index, SECTION_ROLES, address);

    return special && special->name < FRAME_ROLES ? special->name : ROLE_RUNTIME;
}

static void frame_name_file(struct namer *namer, struct frame *frame, uint64_t file, uint32_t path,
                            uint64_t offset)
{
    const struct index *index = indexer_file(namer->indexer, file);
    const struct segment *segment = index ? index_segment_at_offset(index, offset) : NULL;
    const uint64_t address = segment ? offset - segment->offset + segment->address : offset;
    const struct symbol *symbol = segment ? index_lookup(index, SECTION_SYMBOLS, address) : NULL;

    frame->file = file_add(namer, path, index);
    frame->address = address <= UINT32_MAX ? address : 0;
    frame->role = frame_role(index, address);
    if (symbol) {
        frame->function = dictionary_add_string(namer->dictionary, index_name(index, symbol->name));
        return;
    }
    const struct symbol *function =
        segment ? index_lookup(index, SECTION_FUNCTIONS, address) : NULL;
    const char *base = path_base(string_at(namer->dictionary, path));
    g_autofree char *name =
        g_strdup_printf("%s+0x%" PRIx64, base, function ? function->address : address);
    frame->function = dictionary_add_string(namer->dictionary, name);
    frame->unnamed = true;
}

/* An address is named only from the symbols of its own type. */
static struct frame frame_name(struct namer *namer, const struct place *place)
{
    const uint64_t value = frame_word_value(place->word);
    struct frame frame = {.context = CONTEXT_USER};

    switch (frame_word_type(place->word)) {
    case FRAME_KERNEL:
        frame.context = CONTEXT_KERNEL;
        frame_name_kernel(namer, &frame, place->word);
        break;
    case FRAME_FILE:
        frame_name_file(namer, &frame, place->source, namer_path(namer, place->source), value);
        break;
    case FRAME_VDSO:
        frame_name_file(namer, &frame, indexer_vdso_id(namer->indexer),
                        dictionary_add_string(namer->dictionary, VDSO_FILE), value);
        break;
    case FRAME_GENERATED:
        frame_name_generated(namer, &frame, place->source, value);
        break;
    case FRAME_LANGUAGE:
        return function_frame(namer->dictionary, namer->snapshot, value);
    case FRAME_COMPILED:
        frame_name_from(namer, &frame, JIT_FILE, JIT_FILE, NULL);
        frame.role = ROLE_RUNTIME;
        break;
    case FRAME_GUEST:
        frame.context = context_of_marker(-value);
        frame_name_as(namer, &frame, GUEST_NAME, GUEST_NAME);
        break;
    default:
        frame_name_as(namer, &frame, UNKNOWN_NAME, UNKNOWN_NAME);
    }
    return frame;
}

static uint32_t namer_frame(struct namer *namer, const struct place *place)
{
    uint32_t words[sizeof(*place) / sizeof(uint32_t)];

    memcpy(words, place, sizeof(words));
    const uint32_t index = table_intern(&namer->places, words);
    uint32_t *named = ARRAY_AT(namer->frames, uint32_t, index);

    if (!*named) {
        const struct frame frame = frame_name(namer, place);

        *named = dictionary_add(namer->dictionary, FRAMES, &frame);
    }
    return *named;
}

static uint32_t places_read(const struct snapshot *snapshot, const struct row *row,
                            struct place *places)
{
    uint64_t source = 0;
    uint32_t count = 0, length = 0;
    const uint64_t *words = snapshot_stack(snapshot, row, &length);

    for (uint32_t read = 0; words && length && count < STACK_FRAMES && read < 2 * STACK_WORDS;
         read++) {
        const uint64_t word = *words++;
        const enum frame_type type = frame_word_type(word);

        length--;
        if (type == FRAME_CALLERS)
            words = snapshot_blob(snapshot, BLOBS_STACKS, frame_word_value(word), &length);
        else if (type == FRAME_SOURCE)
            source = frame_word_value(word);
        else
            places[count++] = (struct place){word, frame_type_has_source(type) ? source : 0};
        /* An open wait's callers can find no room in its next window. */
        if (!words)
            places[count++] = (struct place){frame_word(FRAME_UNKNOWN, 0), 0};
    }
    return count;
}

/*
 * A kernel caller is a return address, which can lie just past its function. But below the stub
 * that takes an interrupt or exception comes the very instruction that was interrupted.
 */
static bool frame_is_entry_stub(const struct namer *namer, uint32_t frame)
{
    const struct dictionary *dictionary = namer->dictionary;

    return frame &&
           g_str_has_prefix(string_at(dictionary, frame_at(dictionary, frame)->function), "asm_");
}

static struct chain *chain_name(struct namer *namer, const struct row *row)
{
    struct place places[STACK_FRAMES];
    uint32_t frames[STACK_FRAMES];
    const uint32_t count = places_read(namer->snapshot, row, places);

    if (!count)
        return NULL;
    frames[0] = 0;
    for (uint32_t i = 1; i < count; i++) {
        if (frame_word_type(places[i].word) == FRAME_KERNEL &&
            !frame_is_entry_stub(namer, frames[i - 1]))
            places[i].word--;
        frames[i] = namer_frame(namer, &places[i]);
    }
    struct chain chain = {.leaf_source = places[0].source};
    for (uint32_t i = count - 1; i > 0; i--)
        chain.callers =
            dictionary_add(namer->dictionary, STACKS, &(struct stack){chain.callers, frames[i]});
    return g_memdup2(&chain, sizeof(chain));
}

uint32_t namer_stack(struct namer *namer, const struct row *row)
{
    struct chain *chain = g_hash_table_lookup(namer->chains, GUINT_TO_POINTER(row->stack));

    if (!chain && (chain = chain_name(namer, row)))
        g_hash_table_insert(namer->chains, GUINT_TO_POINTER(row->stack), chain);
    if (!chain)
        return 0;
    const struct place place = {row->leaf, chain->leaf_source};
    const struct stack stack = {chain->callers, namer_frame(namer, &place)};
    return dictionary_add(namer->dictionary, STACKS, &stack);
}
