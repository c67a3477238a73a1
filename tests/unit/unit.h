/* What the unit tests share. Random tests are seeded, so a failure repeats. */
#pragma once

#include "summary/summary.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEST(name) static void name(G_GNUC_UNUSED void **state)
#define RUN_TESTS(...)                                                   \
    int main(void)                                                       \
    {                                                                    \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                 \
                                                                         \
        return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL); \
    }
#define T cmocka_unit_test

#define FIRST_MINUTE INT64_C(29539320) /* 2026-03-01 10:00 UTC, in minutes since 1970 */

/*
 * Windows of a minute each from `minute` on, with samples, waits and gauges that use every field.
 * They are of one capture, and mostly alike enough to be rolled up.
 */
struct summary *random_summary(GRand *random, int64_t minute, int windows);

/* Everything in a summary, as sorted lines that do not depend on how it is indexed. */
char *summary_text(const struct summary *summary);

/* The only segment of a file's bytes, or NULL. */
struct summary *summary_unpack(const void *data, size_t size, GError **error);

/* A new directory, and its removal with the files in it. */
char *directory_new(void);
void directory_remove(char *path);
