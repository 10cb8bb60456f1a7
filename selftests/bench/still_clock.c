/* Preloaded when two replays are compared: libxml2, for one, seeds its hash tables with the time. */
#include <time.h>

time_t time(time_t *now)
{
	if (now)
		*now = 1;
	return 1;
}
