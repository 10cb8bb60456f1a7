/* An input that is being mutated in place. No edit takes it past its capacity. */
#pragma once

#include "fuzzer/exec/input.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
	uint8_t *bytes;
	size_t length, capacity;
} Draft;

typedef struct {
	size_t start, length;
} Extent;

static inline Input draft_input(const Draft *draft)
{
	return (Input){ draft->bytes, draft->length };
}

static inline Input input_part(Input input, Extent extent)
{
	return (Input){ input.bytes + extent.start, extent.length };
}

/* Gives `extent` a new length by moving what follows it. Added bytes are not set. False if there is no room. */
static inline bool draft_resize(Draft *draft, Extent extent, size_t length)
{
	size_t end = extent.start + extent.length;

	if (length > extent.length && length - extent.length > draft->capacity - draft->length)
		return false;
	memmove(draft->bytes + extent.start + length, draft->bytes + end, draft->length - end);
	draft->length += length - extent.length;
	return true;
}

/* `with` must lie outside the draft. */
static inline bool draft_replace(Draft *draft, Extent extent, Input with)
{
	if (!draft_resize(draft, extent, with.length))
		return false;
	memcpy(draft->bytes + extent.start, with.bytes, with.length);
	return true;
}

static inline bool draft_append(Draft *draft, Input piece)
{
	return draft_replace(draft, (Extent){ draft->length, 0 }, piece);
}

/* Adds up to `times` copies of `extent` after it. */
static inline void draft_repeat(Draft *draft, Extent extent, size_t times)
{
	size_t fitting = extent.length ? (draft->capacity - draft->length) / extent.length : 0;
	size_t total = extent.length * (1 + MIN(times, fitting));

	draft_resize(draft, extent, total);
	for (size_t done = extent.length; done < total; done *= 2)
		memcpy(draft->bytes + extent.start + done, draft->bytes + extent.start, MIN(done, total - done));
}

/* An integer of 1 to 8 bytes inside an input. */
typedef struct {
	size_t start;
	unsigned width;
	bool is_big_endian;
} Field;

static inline uint64_t field_get(const uint8_t *bytes, Field field)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < field.width; i++)
		value = value << 8 | bytes[field.start + (field.is_big_endian ? i : field.width - 1 - i)];
	return value;
}

static inline void field_set(uint8_t *bytes, Field field, uint64_t value)
{
	for (unsigned i = 0; i < field.width; i++, value >>= 8)
		bytes[field.start + (field.is_big_endian ? field.width - 1 - i : i)] = value;
}
