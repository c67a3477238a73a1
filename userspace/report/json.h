/* The parts of a query's JSON that other output has too. */
#pragma once

#include "query/view.h"

#include <json-c/json.h>

#define JSON_SCHEMA 1

/* Frees `text`. */
json_object *json_take_text(char *text);

/* Adds the view's start, end and windows to `out`, and returns it. */
json_object *json_span(json_object *out, const struct view *view);

/* Without its rows. */
json_object *json_profile(const struct view *view, const struct view_profile *profile);
