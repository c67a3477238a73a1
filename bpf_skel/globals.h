/*
 * The settings and the state, which all programs share. Three of the verifier's rules shape the
 * code in these folders:
 *
 * A function that is not static is checked once and on its own, which keeps loading fast. Its
 * pointer arguments might be null for all that the verifier knows, hence the checks.
 *
 * Calls can nest only eight deep, loop callbacks included, and the whole chain shares 512 bytes of
 * stack. So small functions are inlined, and working state is in the scratch space.
 *
 * Before 6.7 the verifier follows only a bpf_loop callback's first round, and removes the branches
 * that this cannot take. So what a callback both changes and tests must be in a map, whose content
 * the verifier does not follow, and not on the stack.
 */
#pragma once

#include "barriers.h"
#include "control.h"
#include "kernel_read.h"
#include "maps.h"

#define NAME_BYTES 256

/* How often to try a compare-and-swap again when another CPU wins it. */
#define RACES 4

/* Where returns are guarded against speculation, a bpf_loop callback costs more than a step. */
#define STEPS_PER_CALLBACK 4
#define CALLBACKS_FOR(steps) (((steps) + STEPS_PER_CALLBACK - 1) / STEPS_PER_CALLBACK)

extern const volatile struct settings settings;
extern struct state state;

/* A CPU that is added later shares another's entries, so they must be safe to race for. */
static __always_inline __u32 cpu_array_place(void)
{
    const __u32 cpu = bpf_get_smp_processor_id();

    return likely(cpu < settings.present_cpus) ? cpu : cpu % settings.present_cpus;
}

#define cpu_array_at(map, index) \
    map_at(map, cpu_array_place() * (sizeof(*(map).max_entries) / sizeof(int)) + (index))

static __always_inline const volatile struct profile_settings *profile_settings(__u32 profile)
{
    return &settings.profiles[at_most(profile, PROFILES - 1)];
}
