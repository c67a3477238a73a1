/* The programs that follow processes from fork to end, and find what each is called. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct capture;
struct skeleton;

void process_hooks_configure(struct skeleton *skeleton);
bool process_hooks_attach(struct capture *capture, GError **error);

/* Names those that were running before they came into scope, if any has been met. */
bool process_hooks_name_running(struct capture *capture, GError **error);
