/* The same protocol, from a file. */
#include <stdio.h>

void handle(const char *bytes, size_t length);

int main(int argc, char **argv)
{
	char bytes[4096];
	FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;

	handle(bytes, fread(bytes, 1, sizeof(bytes), file));
	return 0;
}
