/* Numbers a dictionary's items so that neighbours are alike, which makes its file far smaller. */
#pragma once

#include "summary/import.h"

/* Imports all frames by file and address, all stacks depth first, and all keys by stack. */
void ordering_import(struct import *import);
