/* For sorting. */
#pragma once

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
