/*
 * Names a process's program: its executable as it was called, or an interpreter's script. Where it
 * is not sure which argument that is, it takes none.
 */
#pragma once

#include "task.h"

#define MOST_ARGUMENTS 1024

enum argument_use {
    ARGUMENT_PASSED,
    ARGUMENT_IS_NAME,
    ARGUMENT_ENDS_SEARCH
};

/* Starts with the name of the executable's own file, and takes up its options if it has any. */
int command_line_begin(struct command_line *line, __u64 task);

/* Takes up the options of the interpreter that the name so far is, if it is one. */
int command_line_find_interpreter(struct command_line *line);

/* Whether the argument in `head` and `tail` ends where it should. A title over it does not. */
bool command_line_is_intact(struct command_line *line);

enum argument_use command_line_take(struct command_line *line);

/* Makes the argument's last component the name, unless it stands for a descriptor. */
int command_line_take_name(struct command_line *line);

/* `other` is the task if it is not the current one; see task_read_user. */
static __always_inline bool command_line_read(struct command_line *line, struct task_struct *other)
{
    const __u64 bytes = line->end - line->start;
    const __u64 tail = at_most(bytes, PROGRAM_BYTES);

    __builtin_memset(line->head, 0, sizeof(line->head));
    line->name_at = 0;
    return line->end > line->start &&
           task_read_user(other, line->head, at_most(bytes, WORD_BYTES), line->start) &&
           task_read_user(other, line->tail, tail, line->end - tail) &&
           command_line_is_intact(line);
}

/* Returns what ends or continues a bpf_loop. */
static __always_inline long command_line_step(struct command_line *line, struct task_struct *other)
{
    const __u64 expected = line->end;

    if (!task_read_user(other, &line->start, 2 * sizeof(__u64), line->vector) ||
        line->start != expected)
        return 1;
    line->vector += sizeof(__u64);
    line->end = line->end ? line->end : line->last_end;
    const enum argument_use use =
        command_line_read(line, other) ? command_line_take(line) : ARGUMENT_ENDS_SEARCH;

    if (use == ARGUMENT_IS_NAME)
        command_line_take_name(line);
    return use != ARGUMENT_PASSED;
}

struct command_line_loop {
    struct command_line *line;
    struct task_struct *task;
};

/* Leaves the name in the scratch's command line. `step` is a callback that does command_line_step.
 */
static __always_inline void command_line_name(struct scratch *scratch, struct task_struct *task,
                                              struct task_struct *other, void *step)
{
    struct command_line *line = &scratch->command_line;
    const struct mm_struct *mm = task->mm;

    command_line_begin(line, task_address(scratch, task));
    /* What exec was given follows the environment, up to the last word of the stack. */
    line->start = mm->env_end;
    line->end = (line->start | ((1 << PAGE_SHIFT) - 1)) + 1 - sizeof(__u64);
    if (command_line_read(line, other))
        command_line_take_name(line);
    if (!line->interpreter)
        command_line_find_interpreter(line);
    line->vector = mm->start_stack + sizeof(__u64);
    line->end = mm->arg_start;
    line->last_end = mm->arg_end;
    line->skipped = 1;
    if (line->interpreter)
        bpf_loop(MOST_ARGUMENTS, step, &(struct command_line_loop){line, task}, 0);
}
