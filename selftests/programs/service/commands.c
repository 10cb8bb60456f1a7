/* A protocol with two bugs: one behind a keyword and a number, and one that needs an earlier connection. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noipa))

static int *volatile nowhere;
static volatile int is_armed, requests;

KEEP static void store(const char *bytes)
{
	uint32_t key;

	memcpy(&key, bytes, sizeof(key));
	if (key == 0x1badb002)
		*nowhere = 1; /* store */
	requests++;
}

KEEP static void fire(void)
{
	if (is_armed)
		*nowhere = 2; /* fire */
	requests++;
}

KEEP static void dispatch(const char *bytes, size_t length)
{
	if (length >= 10 && !memcmp(bytes, "STORE ", 6))
		store(bytes + 6);
	else if (length >= 4 && !memcmp(bytes, "ARM!", 4))
		is_armed = 1;
	else if (length >= 4 && !memcmp(bytes, "FIRE", 4))
		fire();
	requests++;
}

KEEP void handle(const char *bytes, size_t length)
{
	dispatch(bytes, length);
	requests++;
}
