/*
 * Opens the skeleton so that libbpf never looks through the BTF of the kernel's modules. That takes
 * CAP_SYS_ADMIN, and libbpf does it for each type or function that the kernel itself lacks.
 */
#pragma once

#include "control.h"
#include "programs.skel.h"

#include <glib.h>

/* `*image` must outlive the result, and is the caller's to free. NULL with errno set. */
struct programs *object_open(void **image);
