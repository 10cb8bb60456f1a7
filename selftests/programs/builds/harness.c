#include <stdint.h>
#include <stdio.h>

int parse(const char *input, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	return puts("initialised");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	printf("%zu bytes\n", size);
	return parse((const char *)data, size);
}
