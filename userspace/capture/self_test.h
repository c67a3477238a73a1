/* Asks the kernel about this process, by running programs that are never attached. */
#pragma once

#include "summary/sampled_file.h"

#include <glib.h>

struct capture;

/* Tells the programs which namespaces to report in, and has them test their VMA walk. */
bool self_test_run(struct capture *capture, GError **error);

/* For a struct file_matcher, whose descriptor is that of the `verify` program. */
bool self_test_match_file(int program, const void *mapped, const struct sampled_file *sampled);
