#include "index/debug_lookup.h"

#include "base/children.h"
#include "base/files.h"
#include "elf/lines.h"
#include "elf/sections.h"
#include "index/locate.h"
#include "index/sandbox.h"

#include <elfutils/libdwelf.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ANSWER_TYPE "(sssba" FINDING_TYPE ")"
#define TIME_LIMIT_SECONDS 120

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwarf, dwarf_end)

static GVariant *findings_make(const struct inquiry *inquiry, struct image file, Elf *elf,
                               Dwarf *dwarf)
{
    g_autoptr(builder_t) builder = builder_new();
    g_autofree uint64_t *addresses = g_new(uint64_t, inquiry->count);
    g_autofree Dwarf_Die *units = g_new0(Dwarf_Die, inquiry->count);
    struct elf_section text = {0};
    GVariantBuilder findings;

    if (inquiry->from_text)
        section_find(elf, ".text", &text);
    for (size_t i = 0; i < inquiry->count; i++)
        addresses[i] = text.header.sh_addr + inquiry->addresses[i];
    if (dwarf)
        lines_find_units(dwarf, addresses, inquiry->count, units);
    binary_read(builder, file);
    g_autoptr(GBytes) bytes = builder_finish(builder, 0);
    struct index *index = index_open(bytes, 0);

    g_variant_builder_init(&findings, G_VARIANT_TYPE("a" FINDING_TYPE));
    for (size_t i = 0; i < inquiry->count; i++) {
        const struct symbol *symbol = index_lookup(index, SECTION_SYMBOLS, addresses[i]);

        g_variant_builder_add(&findings, "(@s@a(ssu))",
                              text_variant(symbol ? index_name(index, symbol->name) : NULL),
                              lines_at(&units[i], addresses[i]));
    }
    index_close(index);
    return g_variant_builder_end(&findings);
}

static Dwarf *dwarf_of(Elf *elf)
{
    return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}

GVariant *inquiry_answer(const struct inquiry *inquiry, struct image file, struct image supplement)
{
    g_autoptr(Elf) elf = image_parse(file);
    g_autoptr(Elf) other = image_parse(supplement);
    g_autofree char *build_id = build_id_of(elf);
    const bool wanted = elf && !g_strcmp0(build_id, inquiry->build_id);
    g_autoptr(Dwarf) shared = dwarf_of(other);
    g_autoptr(Dwarf) dwarf = wanted && inquiry->lines ? dwarf_of(elf) : NULL;
    const char *link = NULL;
    const void *id = NULL;
    const ssize_t length = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id) : 0;
    g_autofree char *link_id = build_id_text(id, length);
    struct elf_section section;

    if (dwarf && shared)
        dwarf_setalt(dwarf, shared);
    return g_variant_new("(s@ssb@a" FINDING_TYPE ")", build_id, text_variant(link), link_id,
                         wanted && section_find(elf, ".debug_line", &section),
                         wanted ? findings_make(inquiry, file, elf, dwarf)
                                : g_variant_new_array(G_VARIANT_TYPE(FINDING_TYPE), NULL, 0));
}

static bool inquiry_serve(const struct inquiry *inquiry, int output)
{
    struct opened file, supplement = {0};

    alarm(TIME_LIMIT_SECONDS);
    if (!locate_path(inquiry->path, &file) ||
        (inquiry->supplement && !locate_path(inquiry->supplement, &supplement)) ||
        !sandbox_enter(file.image.size + supplement.image.size))
        return false;
    GVariant *answer = inquiry_answer(inquiry, file.image, supplement.image);

    return file_write_all(output, g_variant_get_data(answer), g_variant_get_size(answer));
}

struct answer *inquiry_make(const struct inquiry *inquiry)
{
    auto_close int output = memfd_create("answer", MFD_CLOEXEC);
    const pid_t child = output < 0 ? -1 : child_fork("aggprof-lines", output, output);
    struct answer answer;
    int status = -1;

    if (!child)
        _exit(!inquiry_serve(inquiry, output));
    if (child < 0 || waitpid(child, &status, 0) < 0 || status)
        return NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(output, FALSE, NULL);

    if (!mapped)
        return NULL;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(mapped);
    g_autoptr(GVariant) all = g_variant_new_from_bytes(G_VARIANT_TYPE(ANSWER_TYPE), bytes, FALSE);
    gboolean has_lines;

    g_variant_get(all, "(sssb@a" FINDING_TYPE ")", &answer.build_id, &answer.supplement_path,
                  &answer.supplement_id, &has_lines, &answer.findings);
    answer.has_lines = has_lines;
    return g_memdup2(&answer, sizeof(answer));
}

void answer_free(struct answer *answer)
{
    g_free(answer->build_id);
    g_free(answer->supplement_id);
    g_free(answer->supplement_path);
    g_variant_unref(answer->findings);
    g_free(answer);
}
