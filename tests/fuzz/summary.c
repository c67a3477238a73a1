/* A summary file, or its content. What is accepted can be stored again, compared and printed. */
#include "report/report.h"
#include "store/codec.h"
#include "store/envelope.h"

static void formats_print(const struct summary *summary, bool of_changes)
{
    static const struct format *const formats[] = {&text_format,   &json_format,  &csv_format,
                                                   &folded_format, &pprof_format, &html_format};
    const struct format *format = formats[summary_items(summary) % G_N_ELEMENTS(formats)];
    struct report report = {.of_changes = of_changes && format->print_changes,
                            .out = fopen("/dev/null", "w")};
    const struct view_options options = {.detail = format_detail(format, &report),
                                         .build_ids = true};
    g_autoptr(view_t) base = view_new(&options);
    g_autoptr(view_t) next = view_new(&options);

    view_add(base, summary, summary->windows);
    view_add(next, summary, summary->windows);
    g_autoptr(comparison_t) comparison =
        report.of_changes ? comparison_new(base, next, NORMALIZE_TIME) : NULL;

    report.comparison = comparison;
    report.view = comparison ? comparison->view : base;
    (comparison ? format->print_changes : format->print)(&report);
    fclose(report.out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(summary_t) whole = envelope_unpack_digest(data, size, NULL);
    g_autoptr(summary_t) summary = summary_decode(data, size, NULL);

    if (!summary)
        return 0;
    g_autoptr(GBytes) again = envelope_pack(summary, PACK_QUICKLY, NULL);

    g_assert(again);
    formats_print(summary, size % 2);
    return 0;
}
