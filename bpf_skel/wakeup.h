/* Wakes user space. A wake-up carries nothing: its reason is in the tables. */
#pragma once

/* Does nothing if one is pending, or nobody is listening. Safe in any context. */
int wakeup_send(void);
