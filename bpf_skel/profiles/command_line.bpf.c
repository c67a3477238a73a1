#include "profiles/command_line.h"

#define MOST_LETTERS 16 /* behind one dash */

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1);
    __type(key, struct word_key);
    __type(value, struct word_meaning);
} interpreter_words SEC(".maps");

/* Looks up the start of a text, and returns NULL if the table lacks it. */
static __always_inline const struct word_meaning *word_find(struct command_line *line,
                                                            const char *text, __u32 bytes)
{
    struct word_key key __attribute__((aligned(8))) = {line->interpreter, {}};

    bpf_probe_read_kernel_str(key.text, at_most(bytes, WORD_BYTES - 1) + 1, text);
    return bpf_map_lookup_elem(&interpreter_words, &key);
}

static __always_inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

__noinline int command_line_find_interpreter(struct command_line *line)
{
    if (!line)
        return 0;
    line->slash = 0;
#pragma nounroll
    for (__u32 i = 0; i < COMM_BYTES && line->name[i]; i++) {
        const char character = line->name[i];

        /* A version may end in a letter for its build, as python3.13t does. */
        if (!is_digit(character) && character != '.' &&
            (line->slash == i || line->name[i + 1] || !i))
            line->slash = i + 1;
    }
    const struct word_meaning *meaning = word_find(line, line->name, line->slash);

    line->interpreter = meaning ? meaning->interpreter : 0;
    line->whole_words = meaning && meaning->whole_words;
    return 0;
}

__noinline int command_line_begin(struct command_line *line, __u64 task)
{
    if (!line)
        return 0;
    __builtin_memset(line, 0, sizeof(*line));
    bpf_probe_read_kernel_str(
        line->name, sizeof(line->name),
        BPF_CORE_READ(AT(task_struct, task), mm, exe_file, f_path.dentry, d_name.name));
    return command_line_find_interpreter(line);
}

__noinline bool command_line_is_intact(struct command_line *line)
{
    if (!line)
        return false;
    const __u64 bytes = line->end - line->start;
    const __u64 tail = at_most(bytes, PROGRAM_BYTES);

    line->tail[tail] = 1;
    return bpf_probe_read_kernel_str(line->spare, PROGRAM_BYTES + 1, line->tail) == (long)tail &&
           bpf_probe_read_kernel_str(line->spare, WORD_BYTES + 1, line->head) ==
               (long)at_most(bytes, WORD_BYTES + 1);
}

__noinline int command_line_take_name(struct command_line *line)
{
    if (!line || !bpf_strncmp(line->head, sizeof("/proc/") - 1, "/proc/") ||
        !bpf_strncmp(line->head, sizeof("/dev/") - 1, "/dev/"))
        return 0;
    const __u64 bytes = line->end - line->start;
    const __u64 missing = bytes - at_most(bytes, PROGRAM_BYTES);

    line->slash = line->name_at > missing ? line->name_at - missing : 0;
#pragma nounroll
    for (__u32 i = 0; i < PROGRAM_BYTES && line->tail[i]; i++)
        if (line->tail[i] == '/')
            line->slash = i + 1;
    const char *name = line->tail + at_most(line->slash, PROGRAM_BYTES - 1);

    if (*name) {
        __builtin_memset(line->name, 0, sizeof(line->name));
        bpf_probe_read_kernel_str(line->name, sizeof(line->name), name);
    }
    return 0;
}

/* For an option that ends at `end` in its word. */
static __always_inline enum argument_use option_take(struct command_line *line, enum word_role role,
                                                     __u32 end)
{
    const bool attached = line->head[at_most(end, WORD_BYTES)];

    line->name_at = end;
    line->name_follows = role == WORD_NAME;
    line->skipped += role == WORD_NEXT || (role == WORD_VALUE && !attached);
    if (role == WORD_STOP)
        return ARGUMENT_ENDS_SEARCH;
    return role == WORD_NAME && attached ? ARGUMENT_IS_NAME : ARGUMENT_PASSED;
}

__noinline enum argument_use command_line_take_letters(struct command_line *line)
{
#pragma nounroll
    for (__u32 i = 1; line && i < MOST_LETTERS; i++) {
        if (!line->head[i])
            return ARGUMENT_PASSED;
        line->spare[0] = '-';
        line->spare[1] = line->head[i];
        const struct word_meaning *meaning = word_find(line, line->spare, 2);

        if (!meaning)
            break;
        if (meaning->role == WORD_NEXT)
            line->skipped++;
        else if (meaning->role != WORD_FLAG)
            return option_take(line, meaning->role, i + 1);
    }
    return ARGUMENT_ENDS_SEARCH;
}

__noinline enum argument_use command_line_take_word(struct command_line *line)
{
    if (!line)
        return ARGUMENT_ENDS_SEARCH;
    line->equals = WORD_BYTES;
#pragma nounroll
    for (__u32 i = WORD_BYTES; i-- > 0;)
        if (line->head[i] == '=')
            line->equals = i;
    const struct word_meaning *meaning = word_find(line, line->head, line->equals);
    const bool has_value = line->equals < WORD_BYTES;

    if (!meaning) {
        line->unsure = !has_value && line->head[1] == '-';
        return ARGUMENT_PASSED;
    }
    if (has_value && meaning->role != WORD_NAME && meaning->role != WORD_STOP)
        return ARGUMENT_PASSED;
    return option_take(line, meaning->role, line->equals + has_value);
}

/* Node has more flags than can be listed, and none of them takes a script as its value. */
static __always_inline bool argument_is_javascript(const struct command_line *line)
{
    const __u64 bytes = at_most(line->end - line->start, PROGRAM_BYTES);
    const char *ending = line->tail + at_most(bytes - sizeof(".js"), PROGRAM_BYTES);

    return bytes > sizeof(".js") && ending[0] == '.' && ending[1] == 'j' && ending[2] == 's';
}

__noinline enum argument_use command_line_take(struct command_line *line)
{
    if (!line)
        return ARGUMENT_ENDS_SEARCH;
    const char first = line->head[0], second = line->head[1];
    const bool unsure = line->unsure;

    if (line->skipped) {
        line->skipped--;
        return ARGUMENT_PASSED;
    }
    if (line->name_follows)
        return first == '-' ? ARGUMENT_ENDS_SEARCH : ARGUMENT_IS_NAME;
    line->unsure = false;
    if (first == '@' && line->whole_words) {
        line->has_file = true;
        return ARGUMENT_PASSED;
    }
    if (first != '-' && first != '+')
        return line->has_file || (unsure && !argument_is_javascript(line)) ? ARGUMENT_ENDS_SEARCH
                                                                           : ARGUMENT_IS_NAME;
    if (!second)
        return ARGUMENT_ENDS_SEARCH;
    return second == '-' || line->whole_words ? command_line_take_word(line)
                                              : command_line_take_letters(line);
}
