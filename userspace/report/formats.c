#include "report/formats.h"

#include "base/spelling.h"

const struct format *const all_formats[FORMATS] = {&text_format,   &json_format,  &csv_format,
                                                   &folded_format, &pprof_format, &html_format};

const struct format *format_find(const char *name, GError **error)
{
    const char *names[FORMATS];

    for (size_t i = 0; i < FORMATS; i++)
        names[i] = all_formats[i]->name;
    const int found = SPELLING_FIND(name, "format", names, error);
    return found < 0 ? NULL : all_formats[found];
}

const struct format *format_by_ending(const char *path)
{
    g_autofree char *name = g_ascii_strdown(path_base(path), -1);

    for (size_t i = 0; i < FORMATS; i++)
        for (size_t j = 0; j < G_N_ELEMENTS(all_formats[i]->endings); j++)
            if (all_formats[i]->endings[j] && g_str_has_suffix(name, all_formats[i]->endings[j]))
                return all_formats[i];

    return NULL;
}
