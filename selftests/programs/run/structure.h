/* What structure.c, sessions.c and phrase.c share. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLED __attribute__((noinline))

static uint8_t input[1 << 20];
static size_t size;
static volatile int sink;

/* No solver can invert this. */
CALLED static uint64_t hash(const void *bytes, size_t length)
{
	uint64_t value = 0;

	for (size_t i = 0; i < length; i++)
		value = (value ^ value >> 29 ^ ((const uint8_t *)bytes)[i]) * 0x9e3779b97f4a7c15;
	return (value ^ value >> 32) * 0x9e3779b97f4a7c15;
}

CALLED static void fault(void)
{
	abort(); /* @fault */
}
