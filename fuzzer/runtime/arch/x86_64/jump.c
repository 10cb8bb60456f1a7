/* Machine code that sends a function's callers to another function. */
#include "fuzzer/runtime/runtime.h"

void jump_write(uint8_t *code, const uint64_t *slot)
{
	static const uint8_t jump_through[] = { 0xff, 0x24, 0x25 };
	const uint32_t address = (uintptr_t)slot;

	_Static_assert(sizeof(jump_through) + sizeof(address) == JUMP_LENGTH, "ebfuzz checks that this much fits");
	memcpy(code, jump_through, sizeof(jump_through));
	memcpy(code + sizeof(jump_through), &address, sizeof(address));
}
