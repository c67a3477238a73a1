/* PHP without thread safety, so its one executor is the main thread's. */
#include "unwind/runtimes/language.h"

#define FUNCTION_INTERNAL 1
#define FUNCTION_USER 2
#define FUNCTION_EVAL 4
#define CALL_TOP (1 << 17) /* the executor was entered for this call */
#define TYPE_OFFSET 4
#define TYPE_MASK 15
#define TYPE_STRING 6

enum {
    MORE_NAME,
    MORE_CLASS,
    MORE_TYPE
};

static __always_inline enum step php_advance(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const struct php_layout *layout = &walk->runtime.php;

    if (!walk->is_leader || walk->at.frame == FRAMES_ENDED)
        return STEP_END;
    if (!walk->at.frame) {
        walk->at.frame =
            memory_word(scratch, walk->bias + walk->runtime.globals + layout->globals_frame);
        return walk->at.frame ? STEP_ON : STEP_END;
    }
    const __u64 frame = walk->at.frame;

    frame_read(scratch, frame, layout->frame_previous + 8, true);
    const __u64 function = frame_field(scratch, frame, layout->frame_function);
    const __u32 flags = frame_field(scratch, frame, layout->frame_flags);

    walk->at.frame = frame_field(scratch, frame, layout->frame_previous) ?: FRAMES_ENDED;
    if (!function) /* it stands for generators that delegate */
        return STEP_ON;
    object_read(scratch, function, layout->function_class + 8);
    const __u8 type = object_bits(scratch, 0);

    walk->at.outer = function;
    walk->more[MORE_NAME] = object_word(scratch, layout->function_name);
    walk->more[MORE_CLASS] = object_word(scratch, layout->function_class);
    walk->more[MORE_TYPE] = type;
    /* Each closure has a copy of its function, but they share the name. */
    walk->function =
        walk->more[MORE_NAME] ? walk->more[MORE_NAME] + walk->more[MORE_CLASS] : function;
    walk->ends_run = type != FUNCTION_INTERNAL && (flags & CALL_TOP);
    memory_expect(scratch,
                  type == FUNCTION_INTERNAL || type == FUNCTION_USER || type == FUNCTION_EVAL);
    return type == FUNCTION_INTERNAL && !walk->more[MORE_NAME] ? STEP_ON : STEP_FUNCTION;
}

static __always_inline void php_add_string(struct scratch *scratch, enum text_role role,
                                           __u64 string)
{
    const struct php_layout *layout = &scratch->language.runtime.php;

    text_read_string(scratch, role, string, layout->string_text);
    memory_expect(scratch, (object_bits(scratch, TYPE_OFFSET) & TYPE_MASK) == TYPE_STRING);
    text_add(scratch, role, string + layout->string_text,
             object_word(scratch, layout->string_length), 0);
}

/* A file's own code has no name. */
static __always_inline enum step php_describe(struct scratch *scratch)
{
    struct language_walk *walk = &scratch->language;
    const struct php_layout *layout = &walk->runtime.php;
    const bool internal = walk->more[MORE_TYPE] == FUNCTION_INTERNAL;
    const __u64 file = internal ? 0 : memory_word(scratch, walk->at.outer + layout->function_file);

    memory_expect(scratch, internal || file);
    if (text_begin(scratch, file))
        php_add_string(scratch, TEXT_FILE, file);
    if (walk->more[MORE_NAME] && walk->more[MORE_CLASS])
        php_add_string(scratch, TEXT_CLASS,
                       memory_word(scratch, walk->more[MORE_CLASS] + layout->class_name));
    if (walk->more[MORE_NAME])
        php_add_string(scratch, TEXT_NAME, walk->more[MORE_NAME]);
    return STEP_FUNCTION;
}

DEFINE_LANGUAGE(php)
