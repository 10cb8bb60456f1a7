/* A harness whose blocks are so large that ASan maps each by itself. It checks that they are guarded as usual. */
#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define PAGE 4096UL

static volatile int sink;
static int calls;

/* A huge page would be resident before anything has touched it. */
__attribute__((constructor)) static void keep_pages_small(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

/* 1 if the page is in memory, 0 if it is not, and -1 if it is not mapped. */
static int residence(const char *address)
{
	unsigned char resident = 0;

	return mincore((void *)((uintptr_t)address & -PAGE), PAGE, &resident) ?: resident & 1;
}

static bool is_fresh(char *block, size_t length)
{
	if (__asan_region_is_poisoned(block, length))
		return false;
	return __asan_address_is_poisoned(block - 1) && !block[0] && memcmp(block, block + 1, length - 1) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t length = (200UL << 10) + (size_t)(calls++ % 7) * 100003;
	char *volatile block = calloc(1, length);

	if (calls > 1 && residence(block + length / 2) == 1)
		sink++; /* @reused */

	bool is_sound = is_fresh(block, length) && __asan_address_is_poisoned(block + length);
	memset(block, 1, length);
	free(block);
	__sanitizer_purge_allocator(); /* The block leaves the quarantine. */
	if (!is_sound || !(residence(block + length / 2) < 0 || __asan_address_is_poisoned(block + length / 2)))
		sink += 2; /* @unsound */
	return 0;
}
