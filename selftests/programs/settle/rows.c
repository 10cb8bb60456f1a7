/* A parser whose bound is LIMIT. With OLD_BUG it has a second fault, and with MOVED a fix that only moves the first. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int sink;

__attribute__((noinline)) static int fits(int width)
{
	return LIMIT; /* @bound */
}

__attribute__((noinline)) static char *store(const unsigned char *bytes, int width)
{
	char *row = malloc(32);

#ifdef MOVED
	if (width > 32)
		return NULL;
#endif
	memcpy(row, bytes, width); /* @store */
	return row;
}

int main(void)
{
	static unsigned char bytes[300];

	sink = fread(bytes, 1, sizeof(bytes), stdin);
#ifdef ALWAYS
	memcpy(bytes, "R(", 2);
#endif
#ifdef OLD_BUG
	if (bytes[0] == 'O')
		abort();
#endif
	if (bytes[0] == 'R' && fits(bytes[1])) {
		char *volatile row = store(bytes + 2, bytes[1]);

		sink = *row;
		free(row);
	}
	return 0;
}
