/* Tells the programs which process trees to count. */
#pragma once

#include "events/request.h"

struct capture;
struct skeleton;

/* Before loading. */
void scope_configure(struct skeleton *skeleton);

/* After loading: follows forks from now on, and marks the descendants that exist already. */
bool scope_attach(struct capture *capture, const struct request *request, GError **error);
