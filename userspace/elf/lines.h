/* Finds source lines and inlined functions in DWARF. Run it only in the sandbox. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

/* The compilation unit of each address, in one pass. `addresses` ascend, and `units` are zeroed. */
void lines_find_units(Dwarf *dwarf, const uint64_t *addresses, size_t count, Dwarf_Die *units);

/* An address's places, as debug_info.h has them; none if its unit was not found. */
GVariant *lines_at(Dwarf_Die *unit, uint64_t address);

/* Any bytes as a string; NULL as the empty one. */
GVariant *text_variant(const char *text);
