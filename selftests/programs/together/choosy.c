/* A harness that rejects each input that starts with R, though those cover code of their own on the way to the fault.
 */
#include <stdint.h>
#include <string.h>

static volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 8)
		return 0;
	if (data[0] == 'R')
		sink++;
	if (memcmp(data + 1, "choosy", 6) == 0 && data[7] == 200)
		sink += data[size]; /* @choosy */
	return data[0] == 'R' ? -1 : 0;
}
