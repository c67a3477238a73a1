/* The parts of a query's JSON that other output has too. Both add members to an open object. */
#pragma once

#include "query/view.h"
#include "report/json_writer.h"

#define JSON_SCHEMA 1

/* The view's start, end and windows; and its scopes, if they are known. */
void json_span(struct json *json, const struct view *view);

/* Without its rows. */
void json_profile(struct json *json, const struct view *view, const struct view_profile *profile);
