/*
 * ASan maps each large block by itself and unmaps it again, so every run takes a page fault for each page of such a
 * block and of its shadow. A looping worker sends ASan's system calls here, and hands out the same pages each time.
 */
#include "runtime.h"
#include "shadow.h"

#include <sys/mman.h>

#define ARENA_PAGES 16384UL

/* Bytes. A larger block is often touched only here and there, and clearing it would cost more than its faults. */
#define LARGEST_BLOCK (8UL << 20)

void __asan_init(void) __attribute__((weak));

static uintptr_t arena;
static size_t opened_pages; /* The rest are inaccessible, so that an access far past a block still faults. */
static bool is_taken[ARENA_PAGES];
static bool is_searching;

static size_t pages_in(size_t length)
{
	return (length + PAGE - 1) / PAGE;
}

static bool is_within(uintptr_t address, size_t length, uintptr_t start, size_t size)
{
	return address - start < size && length <= size - (address - start);
}

static bool is_arena_shadow(uintptr_t address, size_t length)
{
	return is_within(address, length, (uintptr_t)shadow_of(arena), ARENA_PAGES * PAGE / GRANULE);
}

/* The first of `count` free pages in a row, or ARENA_PAGES. */
static size_t find_free(size_t count)
{
	size_t first = 0;

	for (size_t page = 0; page < opened_pages && page < first + count; page++)
		if (__atomic_load_n(&is_taken[page], __ATOMIC_ACQUIRE))
			first = page + 1;
	return first + count <= ARENA_PAGES ? first : ARENA_PAGES;
}

static bool open_pages(size_t count)
{
	if (count <= opened_pages)
		return true;
	if (SYS(mprotect, arena, count * PAGE, PROT_READ | PROT_WRITE) != 0)
		return false;
	opened_pages = count;
	return true;
}

/* A block of zeros, or 0. A thread that finds another at work here does not wait, and goes to the kernel. */
static uintptr_t take_block(size_t count)
{
	if (__atomic_test_and_set(&is_searching, __ATOMIC_ACQUIRE))
		return 0;

	size_t first = find_free(count), used_before = opened_pages - first;
	bool has_room = first < ARENA_PAGES && open_pages(first + count);
	if (has_room)
		memset(is_taken + first, true, count);
	__atomic_clear(&is_searching, __ATOMIC_RELEASE);
	if (!has_room)
		return 0;

	uintptr_t block = arena + first * PAGE;
	size_t stale = (used_before < count ? used_before : count) * PAGE;
	memset((void *)block, 0, stale);
	memset(shadow_of(block), 0, stale / GRANULE);
	return block;
}

static long arena_mmap(uintptr_t address, size_t length, int access, int flags, int file, uint64_t offset)
{
	bool is_plain = access == (PROT_READ | PROT_WRITE) && flags == (MAP_PRIVATE | MAP_ANONYMOUS) && !address;
	uintptr_t block =
		is_plain && length > LARGEST_SIZE_CLASS && length <= LARGEST_BLOCK ? take_block(pages_in(length)) : 0;

	if (block)
		return (long)block;
	/* This is how ASan clears a long stretch of shadow. */
	if (flags & MAP_FIXED && is_arena_shadow(address, length))
		return (long)memset((void *)address, 0, length);
	return SYS(mmap, address, length, access, flags, file, offset);
}

/* The pages stay mapped, so their shadow is what makes a later access an error. */
static long arena_munmap(uintptr_t address, size_t length)
{
	if (!is_within(address, length, arena, ARENA_PAGES * PAGE))
		return SYS(munmap, address, length);
	memset(shadow_of(address), SHADOW_FREED, pages_in(length) * PAGE / GRANULE);
	for (size_t i = 0; i < pages_in(length); i++)
		__atomic_store_n(&is_taken[(address - arena) / PAGE + i], false, __ATOMIC_RELEASE);
	return 0;
}

/* ASan gives back only shadow that it has cleared. */
static long arena_madvise(uintptr_t address, size_t length, int advice)
{
	return advice == MADV_DONTNEED && is_arena_shadow(address, length) ? 0 : SYS(madvise, address, length, advice);
}

/* Where the system forbids writing to code, the function stays as it is. */
static bool redirect(AsanCall call, void *replacement)
{
	uintptr_t function = (uintptr_t)__asan_init + channel->asan_calls[call], page = function & -PAGE;
	size_t length = function + JUMP_LENGTH - page;

	if (SYS(mprotect, page, length, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
		return false;
	channel->asan_replacements[call] = (uintptr_t)replacement;
	jump_write((void *)function, &channel->asan_replacements[call]);
	SYS(mprotect, page, length, PROT_READ | PROT_EXEC);
	return true;
}

void arena_install(void)
{
	/* Before a late snapshot, ASan may not have mapped its shadow yet. */
	if (!channel->asan_calls[ASAN_MMAP] || !__asan_init || channel->snapshot_point != SNAPSHOT_LATE)
		return;

	long reserved = SYS(mmap, NULL, ARENA_PAGES * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	if (reserved < 0)
		return;
	arena = reserved;
	/* No block is handed out unless it will come back. */
	if (redirect(ASAN_MUNMAP, arena_munmap) && redirect(ASAN_MADVISE, arena_madvise))
		redirect(ASAN_MMAP, arena_mmap);
}
