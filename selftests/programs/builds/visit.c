#include <stddef.h>

int visit(int (*visitor)(const char *, size_t), const char *input, size_t size)
{
	return visitor(input, size) + 1;
}
