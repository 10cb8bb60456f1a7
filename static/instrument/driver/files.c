/* Runs a harness on files, and has the functions that libFuzzer offers to one. */
#include "driver.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_ERROR 2

__attribute__((weak)) PlainMutator LLVMFuzzerMutate;
int LLVMFuzzerRunDriver(int *argc, char ***argv, TestOneInput *test_one);

PlainMutator *ebfuzz_driver_mutate;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity)
{
	if (ebfuzz_driver_mutate)
		return ebfuzz_driver_mutate(data, size, capacity);
	return size < capacity ? size : capacity;
}

/* The result is exactly as large as the input, so that a sanitizer sees a read of one byte too many. */
static uint8_t *ebfuzz_driver_read(int file, const char *name, size_t *size)
{
	uint8_t *buffer = NULL;
	size_t capacity = 0;
	ssize_t count;

	*size = 0;
	do {
		if (*size == capacity) {
			capacity = 2 * capacity + BUFSIZ;
			uint8_t *larger = realloc(buffer, capacity);
			if (!larger)
				err(EXIT_ERROR, "cannot read %s", name);
			buffer = larger;
		}
		count = read(file, buffer + *size, capacity - *size);
		if (count < 0)
			err(EXIT_ERROR, "cannot read %s", name);
		*size += count;
	} while (count > 0);

	uint8_t *exact = malloc(*size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI): glibc allows 0 */
	if (!exact)
		err(EXIT_ERROR, "cannot read %s", name);
	memcpy(exact, buffer, *size);
	free(buffer);
	return exact;
}

static void ebfuzz_driver_run_file(TestOneInput *test_one, int file, const char *name)
{
	size_t size;
	uint8_t *data = ebfuzz_driver_read(file, name, &size);

	test_one(data, size);
	free(data);
}

static void ebfuzz_driver_run_path(TestOneInput *test_one, int parent, const char *name)
{
	int file = openat(parent, name, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		err(EXIT_ERROR, "cannot open %s", name);

	struct dirent **entries;
	int count = scandirat(file, ".", &entries, NULL, alphasort);
	if (count < 0) {
		ebfuzz_driver_run_file(test_one, file, name);
	} else {
		for (int i = 0; i < count; i++) {
			if (entries[i]->d_name[0] != '.')
				ebfuzz_driver_run_path(test_one, file, entries[i]->d_name);
			free(entries[i]);
		}
		free(entries);
	}
	close(file);
}

void ebfuzz_driver_run_all(TestOneInput *test_one, int argc, char **argv)
{
	int paths = 0;

	for (int i = 1; i < argc; i++) {
		if (argv[i][0] != '-') {
			ebfuzz_driver_run_path(test_one, AT_FDCWD, argv[i]);
			paths++;
		}
	}
	if (paths == 0)
		ebfuzz_driver_run_file(test_one, STDIN_FILENO, "standard input");
}

/* To ebfuzz such a program is a command, whose snapshot is taken as it reads the input here. */
int LLVMFuzzerRunDriver(int *argc, char ***argv, TestOneInput *test_one)
{
	if (LLVMFuzzerInitialize)
		LLVMFuzzerInitialize(argc, argv);
	ebfuzz_driver_run_all(test_one, *argc, *argv);
	return EXIT_SUCCESS;
}
