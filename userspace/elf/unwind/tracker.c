#include "elf/unwind/tracker.h"

static bool value_equal(struct value left, struct value right)
{
    return left.kind == right.kind && left.offset == right.offset;
}

static bool value_is_address(struct value value)
{
    return value.kind == VALUE_FRAME || value.kind == VALUE_MOVED;
}

static struct value value_plus(struct value value, int64_t offset)
{
    const int64_t sum = value.offset + offset;

    if (value_is_address(value) && ABS(sum) <= LARGEST_RULE_OFFSET)
        return (struct value){value.kind, (int32_t)sum};
    return offset ? (struct value){0} : value;
}

static struct value callers(unsigned number)
{
    return (struct value){VALUE_CALLERS, (int32_t)number};
}

static uint64_t wanted_registers(const struct arch *arch)
{
    return arch->kept | UINT64_C(1) << arch->link;
}

struct tracker tracker_at_entry(const struct arch *arch)
{
    struct tracker tracker = {.arch = arch};
    const struct value top = {VALUE_FRAME, -arch->pushed_bytes};

    for (unsigned i = 0; i < arch->ip; i++)
        if (wanted_registers(arch) >> i & 1)
            tracker.registers[i] = callers(i);
    tracker.registers[arch->sp] = top;
    if (arch->pushed_bytes)
        tracker.slots[tracker.slot_count++] = (struct slot){top, callers(arch->link)};
    return tracker;
}

static const struct slot *slot_holding(const struct tracker *tracker, struct value content)
{
    for (uint32_t i = 0; i < tracker->slot_count; i++)
        if (value_equal(tracker->slots[i].content, content))
            return &tracker->slots[i];
    return NULL;
}

/* Those from one address up to an offset from the same place. Returns whether there were any. */
static bool slots_drop(struct tracker *tracker, struct value from, int64_t end)
{
    const uint32_t before = tracker->slot_count;

    tracker->slot_count = 0;
    for (uint32_t i = 0; i < before; i++) {
        const struct value address = tracker->slots[i].address;

        if (address.kind != from.kind || address.offset < from.offset || address.offset >= end)
            tracker->slots[tracker->slot_count++] = tracker->slots[i];
    }
    return tracker->slot_count != before;
}

/* The slot in which code that has moved its stack keeps the way back. */
static const struct slot *slot_of_frame(const struct tracker *tracker)
{
    for (uint32_t i = 0; i < tracker->slot_count; i++)
        if (tracker->slots[i].content.kind == VALUE_FRAME)
            return &tracker->slots[i];
    return NULL;
}

static bool tracker_store(struct tracker *tracker, struct value address, struct value content)
{
    if (!value_is_address(address))
        return false;
    const bool dropped = slots_drop(tracker, address, address.offset + WORD);
    const bool is_wanted =
        content.kind == VALUE_CALLERS ||
        (content.kind == VALUE_FRAME && address.kind == VALUE_MOVED && !slot_of_frame(tracker));

    if (is_wanted && tracker->slot_count < MOST_SLOTS)
        tracker->slots[tracker->slot_count++] = (struct slot){address, content};
    return dropped || is_wanted;
}

static struct value tracker_load(const struct tracker *tracker, struct value address)
{
    for (uint32_t i = 0; i < tracker->slot_count; i++)
        if (value_equal(tracker->slots[i].address, address))
            return tracker->slots[i].content;
    return (struct value){0};
}

static struct value tracker_move_sp(struct tracker *tracker, struct value to)
{
    const struct value from = tracker_sp(tracker);

    if (to.kind == from.kind) {
        slots_drop(tracker, from, to.offset);
        return to;
    }
    slots_drop(tracker, (struct value){VALUE_MOVED, INT32_MIN}, INT32_MAX);
    for (unsigned i = 0; i < REGISTERS; i++)
        if (tracker->registers[i].kind == VALUE_MOVED)
            tracker->registers[i] = (struct value){0};
    return to.kind == VALUE_FRAME ? to : (struct value){VALUE_MOVED, 0};
}

static bool tracker_set(struct tracker *tracker, unsigned number, struct value value)
{
    if (number == tracker->arch->sp)
        value = tracker_move_sp(tracker, value);
    const bool matters = value.kind || tracker->registers[number].kind;

    tracker->registers[number] = value;
    return matters;
}

static bool tracker_apply(struct tracker *tracker, const struct effect *effect)
{
    const struct value address = value_plus(tracker->registers[effect->base], effect->offset);
    const struct value own_fp = callers(tracker->arch->fp);

    switch (effect->kind) {
    case EFFECT_ADD:
        return tracker_set(tracker, effect->value, address);
    case EFFECT_LOAD:
        return tracker_set(tracker, effect->value, tracker_load(tracker, address));
    case EFFECT_STORE:
        return tracker_store(tracker, address, tracker->registers[effect->value]);
    default:
        tracker->cleared_fp |= !effect->offset && effect->value == tracker->arch->fp &&
                               value_equal(tracker->registers[effect->value], own_fp) &&
                               !slot_holding(tracker, own_fp);
        return tracker_set(tracker, effect->value, (struct value){0});
    }
}

bool tracker_step(struct tracker *tracker, const struct instruction *instruction)
{
    const struct effect *last = &instruction->effects[MAX(instruction->count, 1) - 1];
    bool matters = false;

    tracker->began_again |= instruction->count > 1 && last->kind == EFFECT_STORE &&
                            last->value == ARM64_LINK && last[-1].value == ARM64_FP &&
                            slot_holding(tracker, callers(ARM64_LINK));
    for (uint32_t i = 0; i < instruction->count; i++)
        matters |= tracker_apply(tracker, &instruction->effects[i]);
    for (uint64_t left = instruction->written; left; left &= left - 1)
        matters |= tracker_set(tracker, __builtin_ctzll(left), (struct value){0});
    return matters;
}

static struct location slot_location(const struct tracker *tracker, const struct slot *slot)
{
    const bool in_frame = slot->address.kind == VALUE_FRAME;

    return (struct location){.how = LOCATION_STORED,
                             .base = in_frame ? REGISTER_CFA : tracker->arch->sp,
                             .offset = slot->address.offset -
                                       (in_frame ? 0 : tracker_sp(tracker).offset)};
}

static struct location cfa_by(const struct tracker *tracker, unsigned number)
{
    return (struct location){
        .how = LOCATION_VALUE, .base = number, .offset = -tracker->registers[number].offset};
}

/* A frame pointer comes first, so that paths on which the stack has grown differently agree. */
static struct location tracker_cfa(const struct tracker *tracker, bool by_register)
{
    const struct arch *arch = tracker->arch;
    const struct slot *saved_fp = slot_holding(tracker, callers(arch->fp));
    const struct slot *saved_sp = slot_of_frame(tracker);

    if (by_register && saved_fp && saved_fp->address.kind == VALUE_FRAME &&
        value_equal(saved_fp->address, tracker->registers[arch->fp]))
        return cfa_by(tracker, arch->fp);
    if (tracker_sp(tracker).kind == VALUE_FRAME)
        return cfa_by(tracker, arch->sp);
    if (saved_sp) {
        struct location location = slot_location(tracker, saved_sp);

        location.addend = -saved_sp->content.offset;
        return location;
    }
    for (int kept = 1; by_register && kept >= 0; kept--)
        for (unsigned i = 0; i < arch->ip; i++)
            if (tracker->registers[i].kind == VALUE_FRAME && (int)(arch->kept >> i & 1) == kept)
                return cfa_by(tracker, i);
    return (struct location){.how = LOCATION_UNKNOWN};
}

static struct location tracker_find(const struct tracker *tracker, unsigned number)
{
    const struct slot *slot = slot_holding(tracker, callers(number));

    if (slot)
        return slot_location(tracker, slot);
    if (value_equal(tracker->registers[number], callers(number)))
        return (struct location){.how = LOCATION_UNCHANGED};
    for (unsigned i = 0; i < tracker->arch->ip; i++)
        if (value_equal(tracker->registers[i], callers(number)))
            return (struct location){.how = LOCATION_VALUE, .base = i};
    return (struct location){.how = LOCATION_UNKNOWN};
}

struct unwind_rule tracker_rule(const struct tracker *tracker, struct rule_table *table,
                                bool by_register)
{
    struct frame_layout frame = {.cfa = tracker_cfa(tracker, by_register)};

    if (tracker->cleared_fp)
        return (struct unwind_rule){.kind = RULE_UNSURE};
    for (uint64_t left = wanted_registers(tracker->arch); left; left &= left - 1)
        frame_set(&frame, __builtin_ctzll(left), tracker_find(tracker, __builtin_ctzll(left)));
    return frame_rule(&frame, tracker->arch, table);
}

bool tracker_has_returned(const struct tracker *tracker, const struct instruction *instruction)
{
    return value_equal(tracker_sp(tracker), (struct value){VALUE_FRAME, 0}) &&
           !tracker->cleared_fp &&
           value_equal(tracker->registers[instruction->through], callers(tracker->arch->link));
}

bool tracker_has_saved(const struct tracker *tracker)
{
    return tracker->slot_count > (tracker->arch->pushed_bytes ? 1 : 0);
}
