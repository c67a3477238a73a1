/* The tables in which HotSpot describes its own types and fields, as they are once it has started.
 */
#pragma once

#include "elf/runtimes/code.h"

typedef struct vm_structs {
    GHashTable *values; /* by "Type::field", or by "Type" */
} vm_structs_t;

/* It is left empty if the file has none. */
void vm_structs_read(struct vm_structs *structs, const struct code *code);
void vm_structs_clear(struct vm_structs *structs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vm_structs_t, vm_structs_clear)

/*
 * A field's offset, a static field's address or a type's size; -1 if there is none. Names change
 * between versions, so it takes the first that is there of several, with spaces between them.
 */
int64_t vm_structs_find(const struct vm_structs *structs, const char *names);
