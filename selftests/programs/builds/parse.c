#include <stdlib.h>
#include <string.h>

static int look_up(size_t index)
{
	volatile char *table = calloc(4, 1);
	int value = table[index];

	free((char *)table);
	return value;
}

int parse(const char *input, size_t size)
{
	if (size < 5 || memcmp(input, "BOOM", 4) != 0)
		return 0;
	return look_up(input[4] & 7);
}

int never_called(void)
{
	return rand();
}
