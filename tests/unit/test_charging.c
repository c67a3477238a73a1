#include "query/charging.h"
#include "runtimes.h"
#include "unit.h"

/* A frame is a letter: native, the runtime's own, its collector, its compiler or the language's. */
static const char kinds[] = "nrgcL";

static uint32_t stack_of(struct dictionary *dictionary, const char *letters)
{
    uint32_t stack = 0;

    for (; *letters; letters++) {
        const uint32_t name = dictionary_add_string(dictionary, (char[]){*letters, 0});
        const struct frame frame = {name, .language = *letters == 'L' ? name : 0,
                                    .role = (strchr(kinds, *letters) - kinds) % FRAME_ROLES};

        stack = dictionary_add(dictionary, STACKS,
                               &(struct stack){stack, dictionary_add(dictionary, FRAMES, &frame)});
    }
    return stack;
}

/* The stand-ins give their second character: g for garbage collection, and J for the JIT. */
static char *letters_of(const struct dictionary *dictionary, uint32_t stack)
{
    GString *letters = g_string_new(NULL);

    for (; stack; stack = stack_at(dictionary, stack)->callers) {
        const char *name = string_at(dictionary, leaf_of(dictionary, stack)->function);

        g_string_prepend_c(letters, name[*name == '[']);
    }
    return g_string_free(letters, FALSE);
}

static char *replaced(char *text, const char *pattern, const char *with)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autofree char *old = text;

    return g_regex_replace_literal(regex, old, -1, 0, with, 0, NULL);
}

TEST(charging_agrees_with_rewriting_the_stack_as_text)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct dictionary dictionary;
    char letters[500][10] = {0};
    uint32_t stacks[G_N_ELEMENTS(letters)];

    dictionary_init(&dictionary);
    for (size_t i = 0; i < G_N_ELEMENTS(letters); i++) {
        for (int j = g_rand_int_range(random, 0, sizeof(*letters)); j-- > 0;)
            letters[i][j] = kinds[g_rand_int_range(random, 0, strlen(kinds))];
        stacks[i] = stack_of(&dictionary, letters[i]);
    }
    g_autofree uint32_t *charged = charging_stacks(&dictionary);

    for (size_t i = 0; i < G_N_ELEMENTS(letters); i++) {
        g_autofree char *found = letters_of(&dictionary, charged[stacks[i]]);
        g_autofree char *expected = g_strdup(letters[i]);

        if (strpbrk(expected, "gcL"))
            expected = replaced(replaced(replaced(expected, "r", ""), "g+", "g"), "c+", "J");
        assert_string_equal(found, expected);
    }
    dictionary_clear(&dictionary);
}

RUN_TESTS(T(charging_agrees_with_rewriting_the_stack_as_text))
