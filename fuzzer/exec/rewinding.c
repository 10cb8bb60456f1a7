#include "rewinding.h"

#include "loader/perf.h"
#include "pagemap.h"

#include <fcntl.h>
#include <unistd.h>

static bool can_scan_pages(void)
{
	int pagemap = open(PAGEMAP_FILE, O_RDONLY | O_CLOEXEC);
	PageScan nothing = { .size = sizeof(nothing) };
	bool can = pagemap >= 0 && ioctl(pagemap, PAGE_SCAN_REQUEST, &nothing) >= 0;

	if (pagemap >= 0)
		close(pagemap);
	return can;
}

bool rewinding_is_possible(void)
{
	return perf_has_page_faults() || can_scan_pages();
}
