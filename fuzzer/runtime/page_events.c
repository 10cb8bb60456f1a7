/* Learns of each page fault from a perf event, which ebfuzz opens where it may. */
#include "runtime.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

/* Bytes, at 16 for each fault. With its header page this fits the kernel's default allowance for one processor. */
#define RING_SIZE (64 * PAGE)

typedef struct {
	struct perf_event_header header;
	uint64_t address;
} Sample;

static struct perf_event_mmap_page *ring;

bool page_events_open(int event)
{
	long address = SYS(mmap, NULL, PAGE + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, event);

	ring = (void *)address;
	return address >= 0;
}

bool page_events_read(void)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

	/* A full ring has dropped some. */
	if (head - ring->data_tail >= RING_SIZE - 2 * sizeof(Sample))
		return false;
	for (uint64_t at = ring->data_tail; at != head; at += sizeof(Sample)) {
		const Sample *sample = (const void *)((const char *)ring + PAGE + at % RING_SIZE);

		if (sample->header.type != PERF_RECORD_SAMPLE || !pages_note_touch(sample->address))
			return false;
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
	return true;
}
