/* A harness whose inputs are scrambled and sealed with a checksum, so that only its own mutator gets past. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SEAL 8

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* Each byte of the seal is tested without a branch, which leaves compare solving nothing to work on. */
static uint8_t seal_byte(const uint8_t *data, size_t size, unsigned index)
{
	uint32_t value = 2166136261U + index;

	while (size--)
		value = (value ^ *data++) * 16777619U;
	return value >> 24;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
#ifdef BROKEN
	if (seed % 4 == 0)
		abort();
#endif
	size = LLVMFuzzerMutate(data + SEAL, size > SEAL ? size - SEAL : 0, capacity - SEAL);
	for (unsigned i = 0; i < SEAL; i++)
		data[i] = seal_byte(data + SEAL, size, i);
	return SEAL + size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	volatile uint8_t difference = 0;

	if (size < SEAL + 2)
		return 0;
	for (unsigned i = 0; i < SEAL; i++)
		difference |= data[i] ^ seal_byte(data + SEAL, size - SEAL, i);
	if (difference == 0 && data[SEAL] == '!')
		return data[size]; /* @sealed */
	return 0;
}
