/* ASan's shadow has a byte for each 8: 0 if all can be touched, up to 7 if only so many, and else none. */
#pragma once

#include <stdint.h>

#define SHADOW_OFFSET 0x7fff8000UL
#define GRANULE 8UL

/* What ASan writes for a block that has been freed. */
#define SHADOW_FREED 0xfd

static inline int8_t *shadow_of(uintptr_t address)
{
	return (int8_t *)(address / GRANULE + SHADOW_OFFSET);
}
