/*
 * Reads a file a few bytes at a time, among other calls that see or change it, and checks each answer against a model.
 * The input is a seed for the order of those calls. After "count", it aborts if the kernel has made the small reads.
 */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SIZE 10000

static char model[SIZE];
static long offset;
static int file, twin;

static void check_read(int descriptor, long length)
{
	char bytes[1000];
	long left = offset < SIZE ? SIZE - offset : 0, expected = length < left ? length : left;

	assert(read(descriptor, bytes, length) == expected);
	assert(!expected || memcmp(bytes, model + offset, expected) == 0);
	offset += expected;
}

static void interrupt(void)
{
	char byte = (char)rand();

	switch (rand() % 8) {
	case 0:
		assert(syscall(SYS_lseek, file, 0, SEEK_CUR) == offset);
		break;
	case 1:
		check_read(twin, 3);
		break;
	case 2:
		check_read(file, 1000);
		break;
	case 3:
		model[offset % SIZE] = byte;
		assert(pwrite(twin, &byte, 1, offset % SIZE) == 1);
		break;
	case 4:
		assert(lseek(file, -50, SEEK_END) == (offset = SIZE - 50));
		break;
	case 5:
		assert(lseek(file, -offset - 1, SEEK_CUR) == -1 && errno == EINVAL);
		break;
	case 6:
		assert(close(file) == 0 && read(file, &byte, 1) == -1 && errno == EBADF && dup(twin) == file);
		break;
	default:
		offset = rand() % (SIZE + 100);
		assert(lseek(file, offset, SEEK_SET) == offset && lseek(file, 7, SEEK_CUR) == offset + 7);
		offset += 7;
	}
}

static void check_few_reads(void)
{
	FILE *counts = fopen("/proc/self/io", "r");
	long reads = 0;

	assert(counts && fscanf(counts, "rchar: %*d wchar: %*d syscr: %ld", &reads) == 1);
	if (reads > SIZE / 2)
		abort(); /* @by_kernel */
}

int main(void)
{
	char input[16] = "";
	sigset_t all;

	assert(read(STDIN_FILENO, input, sizeof(input) - 1) > 0);
	srand(atoi(input));
	for (size_t i = 0; i < SIZE; i++)
		model[i] = (char)rand();
	file = memfd_create("model", 0);
	twin = dup(file);
	assert(pwrite(file, model, SIZE, 0) == SIZE);
	sigfillset(&all);
	if (strcmp(input, "block") == 0)
		sigprocmask(SIG_BLOCK, &all, NULL);
	for (int i = 0; i < 5 * SIZE; i++) {
		check_read(file, rand() % 40);
		if (strcmp(input, "count") == 0 || rand() % 300)
			continue;
		interrupt();
	}
	sigprocmask(SIG_UNBLOCK, &all, NULL);
	if (strcmp(input, "count") == 0)
		check_few_reads();
	return 0;
}
