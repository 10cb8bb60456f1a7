/*
 * Finds the written pages with no privilege. After a fork, a page that the worker has written to is its own, and all
 * others are shared with the server. The page tables are searched only after a run that has had a fault.
 */
#include "pagemap.h"
#include "runtime.h"

#include <fcntl.h>
#include <sys/resource.h>

/* The end of the addresses that a program gets unless it asks for higher ones. */
#define ADDRESS_LIMIT ((1UL << 47) - PAGE)

static int pagemap;
static long faults_at_scan = -1;

/* Neighbouring runs of pages mostly lie in one of these. */
static uint64_t window[256];
static uintptr_t window_start;

bool page_scan_open(void)
{
	pagemap = descriptor_hide(SYS(open, PAGEMAP_FILE, O_RDONLY));
	return pagemap >= 0;
}

/* Also those that the kernel has had in system calls. */
static long count_faults(void)
{
	struct rusage usage = { 0 };

	SYS(getrusage, RUSAGE_THREAD, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

static bool note_own_pages(PageRun run)
{
	for (uintptr_t page = run.start; page < run.end; page += PAGE) {
		if (page - window_start >= COUNT_OF(window) * PAGE) {
			window_start = page;
			if (SYS(pread64, pagemap, window, sizeof(window), page / PAGE * sizeof(*window)) <= 0)
				return false;
		}
		if (window[(page - window_start) / PAGE] & (PAGEMAP_EXCLUSIVE | PAGEMAP_SWAPPED) &&
		    !pages_note_touch(page))
			return false;
	}
	return true;
}

bool page_scan_read(void)
{
	static PageRun runs[512];
	PageScan scan = { .size = sizeof(scan),
			  .end = ADDRESS_LIMIT,
			  .runs = (uintptr_t)runs,
			  .run_count = COUNT_OF(runs),
			  .inverted = CATEGORY_FILE | CATEGORY_ZERO,
			  .all_of = CATEGORY_FILE | CATEGORY_ZERO,
			  .any_of = CATEGORY_PRESENT | CATEGORY_SWAPPED,
			  .returned = CATEGORY_FILE };

	if (count_faults() == faults_at_scan)
		return true;
	window_start = ADDRESS_LIMIT;
	for (; scan.start < scan.end; scan.start = scan.walk_end) {
		long count = SYS(ioctl, pagemap, PAGE_SCAN_REQUEST, &scan);

		for (long i = 0; i < count; i++)
			if (!note_own_pages(runs[i]))
				return false;
		if (count < 0)
			return false;
	}
	faults_at_scan = count_faults();
	return true;
}
