/* Asks the kernel about this process, by running the programs that are never attached. */
#pragma once

#include "capture/capture.h"

/* Tells the programs which namespaces to report in, and has them prove their VMA walk. */
bool query_enrol(struct capture *capture, GError **error);
