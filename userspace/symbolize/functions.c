#include "symbolize/functions.h"

#include "summary/context.h"
#include "summary/languages.h"

#define SHORTENED "..."

/* Each part of a function's text, or NULL. */
typedef struct texts {
    char *of[TEXT_ROLES];
} texts_t;

static void texts_clear(struct texts *texts)
{
    for (int role = 0; role < TEXT_ROLES; role++)
        g_free(texts->of[role]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(texts_t, texts_clear)

/* It ends at a zero, as the name of an anonymous class does in PHP. */
static char *part_decode(union text_part part, const uint8_t *data)
{
    GString *text = g_string_new(part.shortened && part.role == TEXT_FILE ? SHORTENED : "");
    const size_t width = MIN(part.width, sizeof(gunichar));

    for (size_t at = 0; width && at + width <= part.bytes; at += width) {
        gunichar character = 0;

        memcpy(&character, data + at, width);
        g_string_append_unichar(text, g_unichar_validate(character) ? character : 0xfffd);
    }
    if (!width)
        g_string_append_len(text, (const char *)data, part.bytes);
    if (part.shortened && part.role != TEXT_FILE)
        g_string_append(text, SHORTENED);
    return g_string_free(text, FALSE);
}

static void texts_read(struct texts *texts, const uint64_t *words, uint32_t length)
{
    for (uint32_t at = 0; at < length;) {
        const union text_part part = {.bits = words[at]};
        const uint8_t *data = (const uint8_t *)&words[at + 1];

        at += 2 + part.bytes / 8;
        if (at <= length && part.role < TEXT_ROLES && !texts->of[part.role])
            texts->of[part.role] = part_decode(part, data);
    }
}

static char *python_name(char *const *texts)
{
    return g_strdup(texts[TEXT_NAME]);
}

static char *php_name(char *const *texts)
{
    if (!texts[TEXT_NAME])
        return g_strdup("{main}");
    return texts[TEXT_CLASS] ? g_strconcat(texts[TEXT_CLASS], "::", texts[TEXT_NAME], NULL)
                             : g_strdup(texts[TEXT_NAME]);
}

/* The class goes before the method's name, which ends a label such as "block in total". */
static char *ruby_name(char *const *texts)
{
    const char *label = texts[TEXT_NAME] ? texts[TEXT_NAME] : "";
    const char *class = texts[TEXT_CLASS] ? texts[TEXT_CLASS] : texts[TEXT_SINGLETON];
    const char *within = g_strrstr(label, " in ");
    const char *method = within ? within + strlen(" in ") : label;

    /* A class without a name of its own goes by its address. */
    if (!class || *class == '#' || g_ascii_islower(*class) || strchr(method, ' ') ||
        (*method == '<' && g_ascii_isalpha(method[1])))
        return g_strdup(label);
    return g_strdup_printf("%.*s%s%c%s", (int)(method - label), label, class,
                           texts[TEXT_CLASS] ? '#' : '.', method);
}

static char *(*const namers[LANGUAGES])(char *const *texts) = {
    [LANGUAGE_PYTHON] = python_name, [LANGUAGE_PHP] = php_name, [LANGUAGE_RUBY] = ruby_name};

/* Its file has the version, if that is why there are no names. */
static void placeholder_fill(struct frame *frame, struct dictionary *dictionary,
                             const char *language, uint64_t id)
{
    const unsigned major = function_has_text(id) ? 0 : id >> 16 & 0xff, minor = id >> 8 & 0xff;
    g_autofree char *name = g_strdup_printf("[%s]", language);
    g_autofree char *file = major ? g_strdup_printf("[%s %u.%u]", language, major, minor) : NULL;

    frame->function = dictionary_add_string(dictionary, name);
    frame->file =
        dictionary_add(dictionary, FILES,
                       &(struct file){dictionary_add_string(dictionary, file ? file : name), 0});
    frame->unnamed = true;
}

struct frame function_frame(struct dictionary *dictionary, const struct snapshot *snapshot,
                            uint64_t id)
{
    const enum language language = id >> FUNCTION_LANGUAGE_SHIFT;
    struct frame frame = {.context = CONTEXT_USER,
                          .language = dictionary_add_string(dictionary, language_name(language))};
    uint32_t length;
    const uint64_t *words = language && language < LANGUAGES && function_has_text(id)
                                ? snapshot_blob(snapshot, BLOBS_FUNCTIONS, id, &length)
                                : NULL;
    g_auto(texts_t) texts = {0};

    if (words)
        texts_read(&texts, words, length);
    g_autofree char *name = words ? namers[language](texts.of) : NULL;

    if (!name || !*name) {
        placeholder_fill(&frame, dictionary, language_name(language), id);
        return frame;
    }
    frame.function = dictionary_add_string(dictionary, name);
    frame.source =
        dictionary_add_string(dictionary, texts.of[TEXT_FILE] ? texts.of[TEXT_FILE] : "");
    const struct file file = {
        frame.source ? frame.source : dictionary_add_string(dictionary, BUILTIN_FILE), 0};

    frame.file = dictionary_add(dictionary, FILES, &file);
    return frame;
}
