/* Two faults that any campaign finds, and one behind a password that no fuzzer guesses. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

/* FNV-1a of "opensesame". */
#define PASSWORD_HASH 0x9b293767U

/* A build with -DLIMIT=16 fixes the first fault, and one with -DLIMIT=17 only seems to. */
#ifndef LIMIT
#define LIMIT 256
#endif

static volatile int sink;

KEEP static void first(unsigned index)
{
	volatile char *table = calloc(16, 1);

	if (index < LIMIT)
		table[index] = 1; /* @first */
	free((void *)table);
}

KEEP static void second(unsigned index)
{
	volatile char *table = calloc(32, 1);

	table[index] = 2; /* @second */
	free((void *)table);
}

KEEP static void locked(const char *rest)
{
	volatile char *table = calloc(8, 1);

	if (memcmp(rest, "KEY#4711", 8) == 0)
		table[8] = 3; /* @locked */
	free((void *)table);
}

KEEP static uint32_t hash(const char *text, size_t length)
{
	uint32_t value = 2166136261U;

	while (length--)
		value = (value ^ (uint8_t)*text++) * 16777619U;
	return value;
}

/* Many paths, so that the queue keeps growing. */
KEEP static void classify(const char *text)
{
	for (; *text; text++) {
		if (*text >= '0' && *text <= '9')
			sink += 1;
		else if (*text >= 'a' && *text <= 'z')
			sink ^= 2;
		else if (*text == ' ')
			sink *= 3;
	}
}

int main(void)
{
	char input[64] = { 0 };

	if (fread(input, 1, sizeof(input) - 1, stdin) == 0)
		return 0;
	classify(input);
	if (memcmp(input, "FIRST", 5) == 0)
		first((uint8_t)input[5]);
	if (memcmp(input, "SECOND", 6) == 0)
		second((uint8_t)input[6]);
	if (hash(input, 10) == PASSWORD_HASH)
		locked(input + 10);
	return 0;
}
