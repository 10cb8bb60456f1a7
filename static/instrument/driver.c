/* The main() of a libFuzzer harness. Under ebfuzz it hands over to the runtime; by itself it runs the inputs given. */
#include "harness.h"
#include "sites.h"

#include <dirent.h>
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_ERROR 2

TestOneInput LLVMFuzzerTestOneInput;
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);
__attribute__((weak)) CustomMutator LLVMFuzzerCustomMutator;
__attribute__((weak)) CustomCrossOver LLVMFuzzerCustomCrossOver;
__attribute__((weak)) PlainMutator LLVMFuzzerMutate;

/* The runtime's. Without ebfuzz nothing calls a mutator. */
static PlainMutator *ebfuzz_driver_mutate;

__asm__(".pushsection " DRIVER_SECTION ",\"\",@progbits\n.byte 1\n.popsection");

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

static void ebfuzz_driver_run_file(int file, const char *name)
{
	size_t size;
	uint8_t *data = ebfuzz_driver_read(file, name, &size);

	LLVMFuzzerTestOneInput(data, size);
	free(data);
}

static void ebfuzz_driver_run_path(int parent, const char *name)
{
	int file = openat(parent, name, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		err(EXIT_ERROR, "cannot open %s", name);

	struct dirent **entries;
	int count = scandirat(file, ".", &entries, NULL, alphasort);
	if (count < 0) {
		ebfuzz_driver_run_file(file, name);
	} else {
		for (int i = 0; i < count; i++) {
			if (entries[i]->d_name[0] != '.')
				ebfuzz_driver_run_path(file, entries[i]->d_name);
			free(entries[i]);
		}
		free(entries);
	}
	close(file);
}

int main(int argc, char **argv)
{
	if (LLVMFuzzerInitialize)
		LLVMFuzzerInitialize(&argc, &argv);

	PlainMutator *(*offer)(CustomMutator *, CustomCrossOver *) = dlsym(RTLD_DEFAULT, "ebfuzz_mutators_v1");
	if (offer)
		ebfuzz_driver_mutate = offer(LLVMFuzzerCustomMutator, LLVMFuzzerCustomCrossOver);

	void (*serve)(TestOneInput *) = dlsym(RTLD_DEFAULT, "ebfuzz_harness_v1");
	if (serve)
		serve(LLVMFuzzerTestOneInput);

	int paths = 0;
	for (int i = 1; i < argc; i++) {
		if (argv[i][0] != '-') {
			ebfuzz_driver_run_path(AT_FDCWD, argv[i]);
			paths++;
		}
	}
	if (paths == 0)
		ebfuzz_driver_run_file(STDIN_FILENO, "standard input");
	return EXIT_SUCCESS;
}
