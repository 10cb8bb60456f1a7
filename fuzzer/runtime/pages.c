/*
 * The pages that a rewinding worker has touched. After the fork each page faults on its first write, which
 * page_events.c or page_scan.c notices. From then on it stays writable and is put back after every run, so a steady run
 * takes no faults.
 */
#include "runtime.h"

#include <fcntl.h>
#include <sys/mman.h>

/* 64 MB. A run that touches more gains little over a fork. */
#define MAX_PAGES 16384UL

/* A new worker takes about as long to start and warm up as copying a page this often, and some more for each page. */
#define WORKER_COST 60000
#define WORKER_COST_PER_PAGE 100

typedef struct {
	void *page;
	const void *original; /* NULL if it is all zero */
} Touched;

static int server_memory;
static bool (*note_new_pages)(void);
static uint8_t *next_original;
static Touched touched[MAX_PAGES];
static uint16_t index_by_hash[2 * MAX_PAGES]; /* 1 + the index in `touched` */
static size_t touched_count, usual_count, wasted_copies;

void pages_survey(void)
{
	server_memory = descriptor_hide(SYS(open, "/proc/self/mem", O_RDONLY));
}

static bool is_zero(const uint64_t *page)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < PAGE / sizeof(*page); i++)
		bits |= page[i];
	return !bits;
}

bool pages_note_touch(uintptr_t address)
{
	uintptr_t page = address & -PAGE;
	size_t slot = (page / PAGE + (page >> 32) * 61) % COUNT_OF(index_by_hash);

	if (!mappings_keep(page))
		return true;
	for (; index_by_hash[slot]; slot = (slot + 1) % COUNT_OF(index_by_hash))
		if (touched[index_by_hash[slot] - 1].page == (void *)page)
			return true;
	if (touched_count == MAX_PAGES)
		return false;

	/* What the server lacks, such as a grown heap or stack, starts as zeros. */
	bool has_data =
		SYS(pread64, server_memory, next_original, PAGE, page) == PAGE && !is_zero((void *)next_original);
	touched[touched_count] = (Touched){ (void *)page, has_data ? next_original : NULL };
	index_by_hash[slot] = ++touched_count;
	next_original += has_data ? PAGE : 0;
	return true;
}

bool pages_watch(int page_faults)
{
	const int access = PROT_READ | PROT_WRITE;
	bool is_open = page_faults >= 0 ? page_events_open(page_faults) : page_scan_open();
	long originals = SYS(mmap, NULL, MAX_PAGES * PAGE, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	uintptr_t thread = (uintptr_t)__builtin_thread_pointer();

	if (!is_open || originals < 0 || server_memory < 0)
		return false;
	note_new_pages = page_faults >= 0 ? page_events_read : page_scan_read;
	next_original = (void *)originals;
	/* The kernel has already written to the thread's rseq area, which lies on one side of its pointer. */
	return pages_note_touch(thread - PAGE) && pages_note_touch(thread) && pages_note_touch(thread + PAGE);
}

/* An unusual run leaves pages that all later ones pay for. Give up once they have cost as much as starting afresh. */
static bool worth_keeping(void)
{
	if (!usual_count)
		usual_count = touched_count;
	wasted_copies += touched_count - usual_count;
	return wasted_copies < WORKER_COST + WORKER_COST_PER_PAGE * usual_count;
}

bool pages_restore(void)
{
	if (!note_new_pages() || !worth_keeping())
		return false;
	for (const Touched *entry = touched; entry < touched + touched_count; entry++) {
		if (entry->original)
			memcpy(entry->page, entry->original, PAGE);
		else
			memset(entry->page, 0, PAGE);
	}
	return true;
}
