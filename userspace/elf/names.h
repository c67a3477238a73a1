/* Makes a symbol's name fit to be stored. It is parsing too: use it only in the sandbox. */
#pragma once

/* A longer symbol is cut off here before all else. Rust's reach some tens of kilobytes. */
#define LONGEST_SYMBOL (1 << 20)

/* A longer name ends in a hash of the whole symbol, so that two such stay apart. */
#define LONGEST_NAME 16384

/* Demangles C++ and both of Rust's schemes, and keeps a stub's ending. The caller frees it. */
char *name_of_symbol(const char *symbol);
