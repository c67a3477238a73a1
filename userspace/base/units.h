/*
 * Numbers, sizes and durations, as people type and read them. Durations are in nanoseconds. The
 * parsers ignore letter case and spacing, and fail with a usage error. Callers free the texts.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define WHOLE_SHARE INT64_C(1000000000)

bool number_parse(const char *text, int64_t least, int64_t most, int64_t *out, GError **error);
/* "1h30m", "1.5 hours"; a bare number is seconds. */
bool duration_parse(const char *text, int64_t *out, GError **error);
/* "500M", "1.5GiB"; K, KB and KiB are all 1024, and a bare number is bytes. */
bool size_parse(const char *text, int64_t *out, GError **error);

/* "0.1%", in parts of WHOLE_SHARE. A bare number could be a fraction too, and gives false. */
bool share_parse(const char *text, int64_t *out);

/* Decimal or 0x hex, and nothing else. Returns false if it is neither, or overflows. */
bool integer_parse(const char *text, uint64_t *out);

char *number_text(uint64_t number);
char *duration_text(uint64_t duration);
char *size_text(uint64_t size);
