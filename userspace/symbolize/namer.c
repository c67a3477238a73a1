#include "symbolize/namer.h"
#include "capture/bpf_functions.h"
#include "stack.h"
#include "summary/context.h"

#include <inttypes.h>

#define GUEST_NAME "[guest]"
#define VDSO_FILE "[vdso]"
#define BPF_FILE "[bpf]"
#define JIT_FILE "[jit]"

/* A frame before it is named. */
struct place {
    uint64_t context;
    uint64_t file;  /* in the user context */
    uint64_t value; /* an offset in that file, else an address */
};

/* A stack without its leaf's word. */
struct chain {
    uint64_t id;
    uint32_t callers;
    struct place leaf;
};

struct namer {
    const struct snapshot *snapshot;
    struct indexer *indexer;
    struct dictionary *dictionary;
    struct table places;
    GArray *frames;     /* for each place */
    GHashTable *chains; /* by stack ID */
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
    namer->chains = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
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
        g_autofree char *path =
            id == FILE_VDSO ? g_strdup(VDSO_FILE) : snapshot_path(namer->snapshot, id);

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
    const struct generated_code *code = generated_function(namer->snapshot, address);
    const struct index *index = code ? NULL : indexer_kernel(namer->indexer);
    const struct segment *segment = index ? index_segment_at_address(index, address) : NULL;
    const struct symbol *symbol = segment ? index_lookup(index, SECTION_SYMBOLS, address) : NULL;
    const char *module = symbol && segment->name ? index_name(index, segment->name) : NULL;

    if (code && *code->name) {
        frame_name_from(namer, frame, code->name, BPF_FILE, NULL);
    } else if (symbol && (!module || generated_module_lasted(namer->snapshot, module))) {
        frame_name_from(namer, frame, index_name(index, symbol->name),
                        module ? module : KERNEL_FILE, module ? NULL : index);
        frame->address = address - segment->address;
    } else {
        frame_name_as(namer, frame, UNKNOWN_NAME, KERNEL_FILE);
    }
}

static void frame_name_jit(struct namer *namer, struct frame *frame, uint64_t id, uint64_t address)
{
    const struct index *index = indexer_file(namer->indexer, id);
    const struct symbol *symbol = index ? index_lookup(index, SECTION_SYMBOLS, address) : NULL;

    if (symbol)
        frame_name_from(namer, frame, index_name(index, symbol->name), JIT_FILE, NULL);
    else
        frame_name_as(namer, frame, UNKNOWN_NAME, UNKNOWN_NAME);
}

static void frame_name_user(struct namer *namer, struct frame *frame, uint64_t file,
                            uint64_t offset)
{
    const struct index *index = indexer_file(namer->indexer, file);
    const struct segment *segment = index ? index_segment_at_offset(index, offset) : NULL;
    const uint64_t address = segment ? offset - segment->offset + segment->address : offset;
    const struct symbol *symbol = segment ? index_lookup(index, SECTION_SYMBOLS, address) : NULL;
    const uint32_t path = namer_path(namer, file);

    frame->file = file_add(namer, path, index);
    frame->address = address <= UINT32_MAX ? address : 0;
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

/* An address is named only from the symbols of its own context. */
static uint32_t namer_frame(struct namer *namer, const struct place *place)
{
    uint32_t words[sizeof(*place) / sizeof(uint32_t)];

    memcpy(words, place, sizeof(words));
    const uint32_t index = table_intern(&namer->places, words);
    uint32_t *known = ARRAY_AT(namer->frames, uint32_t, index);
    if (*known)
        return *known;

    struct frame frame = {.context = place->context};
    if (place->context == CONTEXT_KERNEL)
        frame_name_kernel(namer, &frame, place->value);
    else if (place->context == CONTEXT_USER && file_is_jit(place->file))
        frame_name_jit(namer, &frame, place->file, place->value);
    else if (place->context == CONTEXT_USER && place->file != FILE_UNKNOWN)
        frame_name_user(namer, &frame, place->file, place->value);
    else if (context_is_guest(place->context))
        frame_name_as(namer, &frame, GUEST_NAME, GUEST_NAME);
    else
        frame_name_as(namer, &frame, UNKNOWN_NAME, UNKNOWN_NAME);
    *known = dictionary_add(namer->dictionary, FRAMES, &frame);
    return *known;
}

static uint32_t places_read(const uint64_t *words, uint32_t length, struct place *places)
{
    struct place place = {CONTEXT_UNKNOWN, FILE_UNKNOWN, 0};
    uint32_t count = 0;

    for (uint32_t i = 0; i < length && count < STACK_FRAMES; i++) {
        if (word_is_marker(words[i])) {
            place = (struct place){context_of_marker(words[i]), FILE_UNKNOWN, 0};
        } else if (place.context == CONTEXT_USER && word_is_file(words[i])) {
            place.file = words[i];
        } else {
            place.value = words[i];
            places[count++] = place;
        }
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

static struct chain *chain_name(struct namer *namer, uint64_t id)
{
    struct place places[STACK_FRAMES];
    uint32_t frames[STACK_FRAMES] = {0};
    uint32_t length = 0;
    const uint64_t *words = snapshot_stack(namer->snapshot, id, &length);
    const uint32_t count = words ? places_read(words, length, places) : 0;

    if (!count)
        return NULL;
    for (uint32_t i = 1; i < count; i++) {
        if (places[i].context == CONTEXT_KERNEL && !frame_is_entry_stub(namer, frames[i - 1]))
            places[i].value--;
        frames[i] = namer_frame(namer, &places[i]);
    }
    struct chain chain = {.id = id, .leaf = places[0]};
    for (uint32_t i = count - 1; i > 0; i--)
        chain.callers =
            dictionary_add(namer->dictionary, STACKS, &(struct stack){chain.callers, frames[i]});
    return g_memdup2(&chain, sizeof(chain));
}

uint32_t namer_stack(struct namer *namer, uint64_t id, uint64_t leaf)
{
    struct chain *chain = g_hash_table_lookup(namer->chains, &id);

    if (!chain && id && (chain = chain_name(namer, id)))
        g_hash_table_insert(namer->chains, &chain->id, chain);
    if (!chain)
        return 0;
    const struct place place = {chain->leaf.context, chain->leaf.file, leaf};
    const struct stack stack = {chain->callers, namer_frame(namer, &place)};
    return dictionary_add(namer->dictionary, STACKS, &stack);
}
