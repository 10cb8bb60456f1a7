/* Puts a libFuzzer harness behind the server. */
#include <stddef.h>

int LLVMFuzzerTestOneInput(const void *data, size_t size);

void handle(const char *bytes, size_t length)
{
	LLVMFuzzerTestOneInput(bytes, length);
}
