#include "elf/unwind/eh_frame.h"
#include "base/compare.h"
#include "elf/unwind/cfi.h"

#include <dwarf.h>

#define FORMAT_MASK 0x0f
#define RELATIVE_MASK 0x70
#define LONGEST_CIE 256 /* its instructions may be run again for each function */
#define DEBUG_CIE_ID UINT32_MAX

struct eh_frame {
    const uint8_t *data;
    size_t size;
    uint64_t address;
    const struct arch *arch;
    GArray *gaps; /* for .debug_frame, which may only fill these; else NULL */
};

static uint64_t value_read(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_uleb128:
        return cursor_uleb128(cursor);
    case DW_EH_PE_sleb128:
        return cursor_sleb128(cursor);
    case DW_EH_PE_udata2:
        return cursor_unsigned(cursor, 2);
    case DW_EH_PE_sdata2:
        return cursor_signed(cursor, 2);
    case DW_EH_PE_udata4:
        return cursor_unsigned(cursor, 4);
    case DW_EH_PE_sdata4:
        return cursor_signed(cursor, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_unsigned(cursor, 8);
    default:
        cursor->failed = true;
        return 0;
    }
}

static uint64_t pointer_read(const struct eh_frame *frame, struct cursor *cursor, uint8_t encoding)
{
    const uint64_t here = frame->address + (uint64_t)(cursor->at - frame->data);
    const uint64_t value = value_read(cursor, encoding);

    if ((encoding & RELATIVE_MASK) == DW_EH_PE_pcrel)
        return here + value;
    cursor->failed |= (encoding & RELATIVE_MASK) != 0;
    return value;
}

/* Takes one entry off `cursor`. A length of zero ends the section. */
static struct cursor entry_take(struct cursor *cursor)
{
    const uint64_t length = cursor_unsigned(cursor, 4);

    cursor->failed |= !length;
    return cursor_part(cursor, length);
}

static bool cie_read(const struct eh_frame *frame, size_t offset, struct cie *cie)
{
    struct cursor rest = cursor_over(frame->data + offset, frame->size - offset);
    struct cursor entry = entry_take(&rest);
    char augmentation[8] = {0};

    if (cursor_unsigned(&entry, 4) != (frame->gaps ? DEBUG_CIE_ID : 0))
        return false;
    const uint64_t version = cursor_unsigned(&entry, 1);
    for (size_t i = 0; (augmentation[i] = (char)cursor_unsigned(&entry, 1)); i++)
        if (i == sizeof(augmentation) - 1)
            return false;
    cursor_take(&entry, version >= 4 ? 2 : 0); /* the sizes of an address and a segment */
    cie->arch = frame->arch;
    cie->pointer_encoding = DW_EH_PE_absptr;
    cie->augmented = *augmentation == 'z';
    cie->signal = false;
    cie->code_alignment = cursor_uleb128(&entry);
    cie->data_alignment = cursor_sleb128(&entry);
    cie->return_column = version == 1 ? cursor_unsigned(&entry, 1) : cursor_uleb128(&entry);
    for (const char *letter = augmentation; *letter; letter++) {
        if (*letter == 'z')
            cursor_uleb128(&entry);
        else if (*letter == 'R')
            cie->pointer_encoding = cursor_unsigned(&entry, 1);
        else if (*letter == 'P')
            value_read(&entry, cursor_unsigned(&entry, 1));
        else if (*letter == 'L')
            cursor_take(&entry, 1);
        else if (*letter == 'S')
            cie->signal = true;
        else if (*letter != 'B' && *letter != 'G') /* arm64's second key, and its tagged stack */
            return false;
    }
    return !entry.failed && entry.end - entry.at <= LONGEST_CIE &&
           (!frame->arch || cfi_begin(cie, entry));
}

static bool is_wanted(const struct eh_frame *frame, uint64_t start, uint64_t length)
{
    const struct symbol *gap = frame->gaps ? range_find(frame->gaps, start) : NULL;

    /* Code that the linker dropped is left at address 0 there. */
    return !frame->gaps || (start && gap && length <= gap->address + gap->size - start);
}

/* A frame description entry: one function. */
struct fde {
    uint64_t start, length;
    size_t cie; /* where that is */
    struct cursor instructions;
};

/* The last one to be read, which the next function mostly shares. */
struct last_cie {
    size_t place;
    struct cie cie;
};

static const struct cie *cie_at(const struct eh_frame *frame, struct last_cie *last, size_t place)
{
    if (place != last->place)
        last->place = cie_read(frame, place, &last->cie) ? place : SIZE_MAX;
    return place == last->place ? &last->cie : NULL;
}

static GArray *fdes_list(const struct eh_frame *frame, struct last_cie *last)
{
    GArray *fdes = g_array_new(FALSE, FALSE, sizeof(struct fde));

    for (struct cursor section = cursor_over(frame->data, frame->size);
         cursor_has_more(&section);) {
        const size_t body = (size_t)(section.at - frame->data) + 4;
        struct cursor entry = entry_take(&section);
        const uint64_t link = cursor_unsigned(&entry, 4); /* to its CIE, unless it is one */
        struct fde fde = {.cie = frame->gaps ? link : body - link};
        const struct cie *cie =
            fde.cie < frame->size && (link || frame->gaps) ? cie_at(frame, last, fde.cie) : NULL;

        if (!cie)
            continue;
        fde.start = pointer_read(frame, &entry, cie->pointer_encoding);
        fde.length = value_read(&entry, cie->pointer_encoding);
        if (cie->augmented)
            cursor_take(&entry, cursor_uleb128(&entry));
        fde.instructions = entry;
        if (!entry.failed && fde.length && fde.length <= UINT32_MAX &&
            is_wanted(frame, fde.start, fde.length))
            g_array_append_val(fdes, fde);
    }
    return fdes;
}

static int fde_compare(const void *a, const void *b)
{
    const struct fde *left = a, *right = b;

    return COMPARE(left->start, right->start);
}

/* In the order of their code, which saves sorting ten times as many rows. */
static void entries_read(struct builder *builder, const struct eh_frame *frame)
{
    struct last_cie last = {.place = SIZE_MAX};
    g_autoptr(GArray) fdes = fdes_list(frame, &last);

    g_array_sort(fdes, fde_compare);
    for (guint i = 0; i < fdes->len; i++) {
        const struct fde *fde = &g_array_index(fdes, struct fde, i);

        builder_add_range(builder, SECTION_FUNCTIONS, fde->start, fde->length);
        if (frame->arch)
            cfi_run(builder_rules(builder), cie_at(frame, &last, fde->cie), fde->instructions,
                    fde->start, fde->length);
    }
}

void eh_frame_read(struct builder *builder, const struct arch *arch, struct image section,
                   uint64_t address)
{
    entries_read(builder, &(struct eh_frame){section.memory, section.size, address, arch, NULL});
}

void eh_frame_read_debug(struct builder *builder, const struct arch *arch, struct image section,
                         GArray *gaps)
{
    entries_read(builder, &(struct eh_frame){section.memory, section.size, 0, arch, gaps});
}
