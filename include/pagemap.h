/* The PAGEMAP_SCAN request of Linux 6.7, which older headers lack. Any process may make it of its own pages. */
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>

#define PAGEMAP_FILE "/proc/self/pagemap"

typedef struct {
	uint64_t start, end, categories;
} PageRun;

typedef struct {
	uint64_t size, flags, start, end, walk_end, runs, run_count, max_pages;
	uint64_t inverted, all_of, any_of, returned; /* categories */
} PageScan;

#define PAGE_SCAN_REQUEST _IOWR('f', 16, PageScan)

enum {
	CATEGORY_FILE = 1 << 2,
	CATEGORY_PRESENT = 1 << 3,
	CATEGORY_SWAPPED = 1 << 4,
	CATEGORY_ZERO = 1 << 5,
};

/* Bits of a page's entry in that file. */
#define PAGEMAP_EXCLUSIVE (1ULL << 56)
#define PAGEMAP_SWAPPED (1ULL << 62)
