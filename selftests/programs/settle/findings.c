/* Faults that input bytes on an ASan build do not show. The first byte of the input picks one. */
#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define APART __attribute__((noinline)) static
#define SECOND(pair) ((pair)->next->value) /* @macro */

struct link {
	struct link *volatile next;
	int value;
};

static volatile int sink;
static char *volatile kept;
static int is_wide, is_deep, is_strict;

APART int shift(int count)
{
	return 1 << count; /* @shift */
}

APART void unset(const char *bytes)
{
	int value;

	if (bytes[1] == 'i')
		value = bytes[2];
	if (value > 3) /* @unset */
		sink++;
}

/* MSan does not see what zlib writes. */
APART void unpack(const char *bytes)
{
	unsigned char packed[64];
	uLongf size = sizeof(packed);

	compress(packed, &size, (const Bytef *)bytes, 4);
	if (packed[0] > 3) /* @foreign */
		sink++;
}

APART void check(int count)
{
	sink = count;
	assert(count != 'z'); /* @assert */
	sink = 0;
}

APART int entry(const char *bytes)
{
	char *name = kept = malloc(40);

	kept = NULL;
	if (bytes[1] == '!') {
		fputs("bad entry\n", stderr);
		return -1; /* @leak */
	}
	if (getenv("NEVER_SET")) {
		fputs("never\n", stderr);
		return -1; /* @never */
	}
	free(name);
	return 0;
}

APART void unchecked(const char *bytes)
{
	char *copy = kept = malloc(8);

	copy[0] = bytes[1]; /* @unchecked */
	free(kept);
}

APART void follow(const char *bytes)
{
	struct link last = { NULL, 1 }, first = { bytes[1] == 'Z' ? NULL : &last, 0 };

	sink = SECOND(&first); /* @use */
}

APART void pair(const char *bytes)
{
	static volatile char row[200];

	sink = 100 / (bytes[1] - 'd'); /* @divide */
	sink = row[bytes[2] & 255];    /* @index */
}

APART void wide(const char *bytes)
{
	if (is_wide && is_deep && is_strict && bytes[1] == 'w')
		abort(); /* @option */
}

int main(int argc, char **argv)
{
	static const struct option options[] = { { "wide", no_argument, NULL, 1 },
						 { "help", no_argument, NULL, 2 },
						 { 0 } };
	char bytes[4] = { 0 };

	for (int option; (option = getopt_long(argc, argv, "dqm:", options, NULL)) != -1;) {
		if (option == 1)
			is_wide = 1;
		else if (option == 'd')
			is_deep = 1;
		else if (option == 'q')
			sink = 1;
		else if (option == 'm')
			is_strict = *optarg == 's' && strcmp(optarg, "strict") == 0;
		else
			return 2;
	}

	FILE *file = fopen(argv[optind], "r");
	if (!file || !fread(bytes, 1, sizeof(bytes), file) || fclose(file))
		return 1;
	switch (bytes[0]) {
	case 's':
		return shift(bytes[1] & 63) == 5;
	case 'u':
		unset(bytes);
		break;
	case 'z':
		unpack(bytes);
		break;
	case 'a':
		check(bytes[1]);
		break;
	case 'e':
		return entry(bytes);
	case 'm':
		unchecked(bytes);
		break;
	case 'f':
		follow(bytes);
		break;
	case 'p':
		pair(bytes);
		break;
	case 'w':
		wide(bytes);
		break;
	}
	return 0;
}
