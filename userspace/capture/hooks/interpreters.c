#include "capture/hooks/interpreters.h"

#include <stdbool.h>
#include <stdint.h>

/* In a list of options, a word without a dash is a run of single letters. */
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const struct interpreter {
    const char *files;
    const char *options[WORD_ROLES];
    bool whole_words;
} interpreters[] = {
    {.files = "python pypy",
     .options = {[WORD_FLAG] = "bBdEiIOPqRsStuvx",
                 [WORD_VALUE] = "WX --check-hash-based-pycs --jit",
                 [WORD_NAME] = "m --",
                 [WORD_STOP] = "c"}},
    {.files = "node nodejs",
     .options =
         {[WORD_FLAG] = "ci --enable-source-maps --expose-gc --inspect --inspect-brk --jitless "
                        "--no-deprecation --no-warnings --preserve-symlinks --trace-warnings "
                        "--use-openssl-ca --watch --perf-basic-prof --abort-on-uncaught-exception",
          [WORD_VALUE] =
              "rC --require --import --loader --experimental-loader --conditions --title "
              "--env-file --env-file-if-exists --allow-fs-read --allow-fs-write --watch-path "
              "--input-type --inspect-port --unhandled-rejections --disable-warning "
              "--dns-result-order --max-http-header-size --openssl-config --redirect-warnings "
              "--diagnostic-dir --report-dir --report-filename --icu-data-dir --snapshot-blob "
              "--test-reporter --test-global-setup --test-name-pattern --test-skip-pattern "
              "--test-coverage-include --test-coverage-exclude --test-reporter-destination "
              "--cpu-prof-name --heap-prof-name --tls-keylog --trace-event-file-pattern",
          [WORD_NAME] = "--",
          [WORD_STOP] = "ep --eval --print --run"}},
    {.files = "java",
     .options = {[WORD_FLAG] = "--enable-preview --show-version --show-module-resolution",
                 [WORD_VALUE] = "-cp -classpath --class-path -p --module-path --add-modules "
                                "--upgrade-module-path --limit-modules --add-reads --add-exports "
                                "--add-opens --patch-module --enable-native-access --source",
                 [WORD_NAME] = "-jar -m --module",
                 [WORD_STOP] = "-d --describe-module"},
     .whole_words = true},
    {.files = "php",
     .options = {[WORD_FLAG] = "CeHnq --no-php-ini",
                 [WORD_VALUE] = "cdStz --php-ini --define --server --docroot",
                 [WORD_NAME] = "fF --file --process-file",
                 [WORD_STOP] = "arBRE -- --run --process-begin --process-code --process-end"}},
    {.files = "ruby",
     .options = {[WORD_FLAG] = "acdlnpsSUvwW0123456789 --jit --yjit --zjit --verbose "
                               "--disable-gems --enable-frozen-string-literal",
                 [WORD_VALUE] = "CEIrX --enable --disable --encoding",
                 [WORD_REST] = "Fix:",
                 [WORD_NAME] = "--",
                 [WORD_STOP] = "e"}},
    {.files = "perl",
     .options = {[WORD_FLAG] = "acflnpsStTuUwWX0123456789",
                 [WORD_VALUE] = "I",
                 [WORD_REST] = "CFimMx",
                 [WORD_NAME] = "--",
                 [WORD_STOP] = "eE"}},
    {.files = "lua luajit",
     .options = {[WORD_FLAG] = "EivW",
                 [WORD_VALUE] = "jl",
                 [WORD_REST] = "O",
                 [WORD_NAME] = "--",
                 [WORD_STOP] = "e"}},
    {.files = "sh ash bash dash ksh mksh zsh",
     .options = {[WORD_FLAG] = "abCeEfhilmnpruvx --login --noprofile --norc --posix",
                 [WORD_NEXT] = "oO --rcfile --init-file",
                 [WORD_NAME] = "--",
                 [WORD_STOP] = "cs"}},
};
// NOLINTEND(bugprone-suspicious-missing-comma)

static void word_add(GArray *words, uint8_t interpreter, const char *text,
                     struct word_meaning meaning)
{
    struct interpreter_word word = {{.interpreter = interpreter}, meaning};

    g_strlcpy(word.key.text, text, sizeof(word.key.text));
    g_array_append_val(words, word);
}

static void options_add(GArray *words, uint8_t interpreter, const char *list, enum word_role role)
{
    g_auto(GStrv) options = g_strsplit(list, " ", -1);
    const struct word_meaning meaning = {.role = role};

    for (char **option = options; *option; option++) {
        if (**option == '-')
            word_add(words, interpreter, *option, meaning);
        for (const char *letter = *option; **option != '-' && *letter; letter++)
            word_add(words, interpreter, (char[]){'-', *letter, '\0'}, meaning);
    }
}

GArray *interpreters_words(void)
{
    GArray *words = g_array_new(FALSE, FALSE, sizeof(struct interpreter_word));

    for (size_t i = 0; i < G_N_ELEMENTS(interpreters); i++) {
        g_auto(GStrv) files = g_strsplit(interpreters[i].files, " ", -1);

        for (char **file = files; *file; file++)
            word_add(words, 0, *file, (struct word_meaning){0, i + 1, interpreters[i].whole_words});
        for (enum word_role role = 0; role < WORD_ROLES; role++)
            if (interpreters[i].options[role])
                options_add(words, i + 1, interpreters[i].options[role], role);
    }
    return words;
}
