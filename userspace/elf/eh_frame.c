#include "elf/eh_frame.h"
#include "elf/cfi.h"

#include <dwarf.h>

#define FORMAT_MASK 0x0f
#define RELATIVE_MASK 0x70
#define LONGEST_CIE 256 /* its instructions are run again for each function */

struct eh_frame {
    const uint8_t *data;
    size_t size;
    uint64_t address;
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
    const uint8_t *body = cursor_take(cursor, length);

    cursor->failed |= !length;
    return cursor->failed ? (struct cursor){.failed = true} : cursor_over(body, length);
}

static bool cie_read(const struct eh_frame *frame, size_t offset, struct cie *cie)
{
    struct cursor rest = cursor_over(frame->data + offset, frame->size - offset);
    struct cursor entry = entry_take(&rest);
    char augmentation[8] = {0};

    if (cursor_unsigned(&entry, 4))
        return false;
    const uint64_t version = cursor_unsigned(&entry, 1);
    for (size_t i = 0; (augmentation[i] = (char)cursor_unsigned(&entry, 1)); i++)
        if (i == sizeof(augmentation) - 1)
            return false;
    *cie = (struct cie){.pointer_encoding = DW_EH_PE_absptr, .augmented = *augmentation == 'z'};
    cie->code_alignment = cursor_uleb128(&entry);
    cie->data_alignment = cursor_sleb128(&entry);
    (void)(version == 1 ? cursor_unsigned(&entry, 1)
                        : cursor_uleb128(&entry)); /* the return register */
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
        else
            return false;
    }
    cie->instructions = entry;
    return !entry.failed && entry.end - entry.at <= LONGEST_CIE;
}

void eh_frame_read(struct builder *builder, const void *data, size_t size, uint64_t address,
                   bool with_rules)
{
    const struct eh_frame frame = {data, size, address};
    struct cursor section = cursor_over(data, size);

    while (cursor_has_more(&section)) {
        const size_t body = (size_t)(section.at - frame.data) + 4;
        struct cursor entry = entry_take(&section);
        const uint64_t back = cursor_unsigned(&entry, 4); /* to its CIE; 0 if it is one */
        struct cie cie;

        if (!back || back > body || !cie_read(&frame, body - back, &cie))
            continue;
        const uint64_t start = pointer_read(&frame, &entry, cie.pointer_encoding);
        const uint64_t length = value_read(&entry, cie.pointer_encoding);
        if (cie.augmented)
            cursor_take(&entry, cursor_uleb128(&entry));
        if (entry.failed || !length || length > UINT32_MAX)
            continue;
        builder_add_range(builder, SECTION_FUNCTIONS, start, length);
        if (with_rules)
            cfi_run(builder, &cie, entry, start, length);
    }
}
