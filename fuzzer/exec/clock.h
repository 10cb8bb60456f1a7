#pragma once

#include <glib.h>

/* Seconds on a clock that never jumps. */
static inline double clock_now(void)
{
	return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}
