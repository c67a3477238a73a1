/* Files of the source tree, built into the program as one string. */
#pragma once

#define EMBED(name, ...)      \
    extern const char name[]; \
    __asm__(".pushsection .rodata\n" #name ":\n" __VA_ARGS__ ".byte 0\n.popsection")
#define EMBEDDED_FILE(path) ".incbin \"" path "\"\n"
