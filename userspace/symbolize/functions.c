#include "symbolize/functions.h"

#include "summary/context.h"
#include "summary/languages.h"

#define SHORTENED "..."

/* What a function's text has in each role, or NULL. */
typedef struct texts {
    char *of[TEXT_ROLES];
    uint32_t line;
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
        g_string_append_unichar(text, character <= 0x10ffff ? character : 0xfffd);
    }
    if (!width)
        g_string_append_len(text, (const char *)data, part.bytes);
    if (part.shortened && part.role != TEXT_FILE)
        g_string_append(text, SHORTENED);
    return g_string_free(text, FALSE);
}

/* Java and JavaScript write a character past U+FFFF as two halves, here of three bytes each. */
static void surrogates_join(char *text)
{
    for (char *at = text; (at = strchr(at, '\xed')) && strnlen(at, 6) == 6; at++) {
        const gunichar high = g_utf8_get_char(at) - 0xd800,
                       low = at[3] == '\xed' ? g_utf8_get_char(at + 3) - 0xdc00 : ~0U;

        if (high < 0x400 && low < 0x400) {
            g_unichar_to_utf8(0x10000 + (high << 10 | low), at);
            memmove(at + 4, at + 6, strlen(at + 6) + 1);
        }
    }
}

static void texts_read(struct texts *texts, const uint64_t *words, uint32_t length)
{
    for (uint32_t at = 0; at < length;) {
        const union text_part part = {.bits = words[at]};
        const uint8_t *data = (const uint8_t *)&words[at + 1];

        at += 2 + part.bytes / 8;
        if (at > length || part.role >= TEXT_ROLES)
            continue;
        if (part.role == TEXT_LINE) {
            memcpy(&texts->line, data, sizeof(texts->line));
            continue;
        }
        g_autofree char *before = texts->of[part.role], *piece = part_decode(part, data);

        texts->of[part.role] = g_strconcat(before ? before : "", piece, NULL);
    }
    for (int role = 0; role < TEXT_ROLES; role++)
        if (texts->of[role])
            surrogates_join(texts->of[role]);
}

static char *python_name(struct texts *texts)
{
    return g_strdup(texts->of[TEXT_NAME]);
}

static char *php_name(struct texts *all)
{
    char *const *texts = all->of;
    if (!texts[TEXT_NAME])
        return g_strdup("{main}");
    return texts[TEXT_CLASS] ? g_strconcat(texts[TEXT_CLASS], "::", texts[TEXT_NAME], NULL)
                             : g_strdup(texts[TEXT_NAME]);
}

/* The class goes before the method's name, which ends a label such as "block in total". */
static char *ruby_name(struct texts *all)
{
    char *const *texts = all->of;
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

/* A class that the JVM makes has a number or an address in its name, which differs between runs. */
static char *java_name(struct texts *texts)
{
    static const char *const made[] = {"$$Lambda",
                                       "LambdaForm$MH",
                                       "LambdaForm$DMH",
                                       "LambdaForm$BMH",
                                       "$Proxy",
                                       "reflect/GeneratedMethodAccessor",
                                       "reflect/GeneratedConstructorAccessor"};
    char *class = texts->of[TEXT_CLASS], *end;

    if (!class || !texts->of[TEXT_FILE] || !texts->of[TEXT_NAME])
        return NULL;
    if ((end = strstr(class, "+0x")))
        *end = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(made); i++)
        if ((end = strstr(class, made[i])) &&
            (end += strlen(made[i]), !end[strspn(end, "$/0123456789")]))
            *end = '\0';
    if (*texts->of[TEXT_FILE] && (end = strrchr(class, '/'))) {
        g_autofree char *file = texts->of[TEXT_FILE];

        texts->of[TEXT_FILE] = g_strdup_printf("%.*s/%s", (int)(end - class), class, file);
    }
    return g_strconcat(g_strdelimit(class, "/", '.'), ".", texts->of[TEXT_NAME], NULL);
}

/* An ES module goes by a URL. */
static char *javascript_name(struct texts *texts)
{
    char *path =
        texts->of[TEXT_FILE] ? g_filename_from_uri(texts->of[TEXT_FILE], NULL, NULL) : NULL;

    if (path) {
        g_free(texts->of[TEXT_FILE]);
        texts->of[TEXT_FILE] = path;
    }
    if (texts->of[TEXT_NAME])
        return g_strdup(texts->of[TEXT_NAME]);
    return texts->line ? g_strdup_printf("(anonymous:%u)", texts->line) : g_strdup("(anonymous)");
}

/* Each may also put the text of the file in order. */
static char *(*const namers[LANGUAGES])(struct texts *texts) = {
    [LANGUAGE_PYTHON] = python_name,
    [LANGUAGE_PHP] = php_name,
    [LANGUAGE_RUBY] = ruby_name,
    [LANGUAGE_JAVA] = java_name,
    [LANGUAGE_JAVASCRIPT] = javascript_name};

/* Its file has the version, if that is why there are no names. */
static void placeholder_fill(struct frame *frame, struct dictionary *dictionary,
                             enum language language, uint64_t id)
{
    const unsigned major = function_has_text(id) ? 0 : id >> 16 & 0xff, minor = id >> 8 & 0xff;
    g_autofree char *name = g_strdup_printf("[%s]", language_name(language));
    g_autofree char *version = language_version(language, major, minor);
    g_autofree char *file =
        major ? g_strdup_printf("[%s %s]", language_name(language), version) : NULL;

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
    g_autofree char *name = words ? namers[language](&texts) : NULL;

    if (!name || !*name) {
        placeholder_fill(&frame, dictionary, language, id);
        return frame;
    }
    frame.function = dictionary_add_string(dictionary, name);
    frame.source =
        dictionary_add_string(dictionary, texts.of[TEXT_FILE] ? texts.of[TEXT_FILE] : "");
    const char *sourceless = texts.of[TEXT_FILE] ? GENERATED_FILE : BUILTIN_FILE;
    const struct file file = {
        frame.source ? frame.source : dictionary_add_string(dictionary, sourceless), 0};

    frame.file = dictionary_add(dictionary, FILES, &file);
    return frame;
}
