#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* An input that someone else owns. */
typedef struct {
	const uint8_t *bytes;
	size_t length;
} Input;

static inline Input input_of(GBytes *bytes)
{
	static const uint8_t nothing[1];
	size_t length;
	const uint8_t *data = g_bytes_get_data(bytes, &length);

	return (Input){ data ? data : nothing, length };
}

static inline Input input_of_text(const char *text)
{
	return (Input){ (const uint8_t *)text, strlen(text) };
}

static inline bool input_equal(Input a, Input b)
{
	return a.length == b.length && (!a.length || memcmp(a.bytes, b.bytes, a.length) == 0);
}

/* Where `part` first stands in `whole`, or NULL. */
static inline const uint8_t *input_find(Input whole, Input part)
{
	return whole.length ? memmem(whole.bytes, whole.length, part.bytes, part.length) : NULL;
}

/* Takes so many bytes off the front. Returns false, and takes none, if there are fewer. */
static inline bool input_skip(Input *rest, size_t size)
{
	if (rest->length < size)
		return false;
	*rest = (Input){ rest->bytes + size, rest->length - size };
	return true;
}
