/* Takes what an open wait refers to across a cut: its stack, its functions and its paths. */
#pragma once

#include "scratch.h"

/* Copies them for the scratch's wait into the scratch's side, from the other one. */
int carry_wait(struct scratch *scratch);
