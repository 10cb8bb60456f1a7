/*
 * Hands out the files of the folder CORPUS in turn. Preloaded into a harness, it is a bare loop with no feedback, which
 * writes its runs a second to the file "rate". Loaded by AFL++ as its only mutator, it makes that run the same inputs.
 */
#include "harness.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
	uint8_t *bytes;
	size_t size;
} File;

void *afl_custom_init(void *afl, unsigned seed);
size_t afl_custom_fuzz(void *state, const uint8_t *input, size_t size, uint8_t **mutant, const uint8_t *other,
		       size_t other_size, size_t capacity);
void afl_custom_deinit(void *state);
void ebfuzz_harness_v1(TestOneInput *test_one);

static File *files;
static size_t count, next;

static void read_corpus(void)
{
	char pattern[4096];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/*", getenv("CORPUS"));
	if (glob(pattern, 0, NULL, &found) != 0 || !(files = calloc(found.gl_pathc, sizeof(File))))
		abort();
	for (; count < found.gl_pathc; count++) {
		FILE *file = fopen(found.gl_pathv[count], "rb");

		if (!file || fseek(file, 0, SEEK_END) != 0)
			abort();
		files[count].size = ftell(file);
		files[count].bytes = malloc(files[count].size + 1);
		if (fseek(file, 0, SEEK_SET) != 0 ||
		    fread(files[count].bytes, 1, files[count].size, file) != files[count].size)
			abort();
		fclose(file);
	}
	globfree(&found);
}

void *afl_custom_init(__attribute__((unused)) void *afl, __attribute__((unused)) unsigned seed)
{
	read_corpus();
	return files;
}

size_t afl_custom_fuzz(__attribute__((unused)) void *state, __attribute__((unused)) const uint8_t *input,
		       __attribute__((unused)) size_t size, uint8_t **mutant,
		       __attribute__((unused)) const uint8_t *other, __attribute__((unused)) size_t other_size,
		       size_t capacity)
{
	File file = files[next++ % count];

	*mutant = file.bytes;
	return file.size < capacity ? file.size : capacity;
}

void afl_custom_deinit(__attribute__((unused)) void *state)
{
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void ebfuzz_harness_v1(TestOneInput *test_one)
{
	double seconds = strtod(getenv("SECONDS_TO_RUN") ?: "1", NULL);

	read_corpus();

	double start = now();
	for (; next % count || now() - start < seconds; next++) {
		File file = files[next % count];
		uint8_t *copy = malloc(file.size);

		test_one(memcpy(copy, file.bytes, file.size), file.size);
		free(copy);
	}

	double rate = (double)next / (now() - start);
	FILE *file = fopen("rate", "w");
	if (!file || fprintf(file, "%f\n", rate) < 0 || fclose(file) != 0)
		abort();
	_Exit(EXIT_SUCCESS);
}
