/*
 * Compiles the filter language:
 *
 *     filter := clause ("," clause)*
 *     clause := test ("||" test)*
 *     test   := TERM OP VALUE
 */
#pragma once

#include "control.h"
#include "events/event.h"

/*
 * Compiles the event's filter_text into its filter, asks for the sample data that this takes, and
 * rewrites the text in a standard form. Errors are usage errors that mark the place.
 * The callback is asked only if the filter has one of the SAMPLE_DATA_TERMS.
 */
bool filter_compile(struct event *event, bool (*kernel_has_sample_data)(void),
                    struct settings *settings, GError **error);
