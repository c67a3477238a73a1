/*
 * Errors and messages. An error reads "what failed: why; what to do". It travels up as a GError
 * and is printed once, by the command.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define ERROR_DOMAIN (g_quark_from_static_string("aggprof"))

/* The codes are the exit statuses. */
enum status {
    STATUS_DONE,
    STATUS_FAILED,
    STATUS_USAGE,
    STATUS_SKIPPED,
    STATUS_REGRESSION,
    STATUS_BUSY /* someone else holds what is needed; it exits as STATUS_FAILED */
};

/* Each sets `error` and is false, so that a caller can return it. */
#define fail(error, ...) (g_set_error(error, ERROR_DOMAIN, STATUS_FAILED, __VA_ARGS__), false)
#define fail_usage(error, ...) (g_set_error(error, ERROR_DOMAIN, STATUS_USAGE, __VA_ARGS__), false)

#define fail_busy(error, ...) (g_set_error(error, ERROR_DOMAIN, STATUS_BUSY, __VA_ARGS__), false)

/* A usage error that goes on to show `text`, with a mark under the place `at` in it. */
#define fail_at(error, text, at, ...) (error_set_marked(error, text, at, __VA_ARGS__), false)
void error_set_marked(GError **error, const char *text, const char *at, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Prints one line on standard error. Names in it cannot control the terminal. */
void error_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints `error` and returns its exit status. */
int error_report(const GError *error);
