/* What GLib's arrays lack. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define ARRAY_FOR_EACH(type, item, array) \
	for (type *item = (type *)(array)->data; item && item < (type *)(array)->data + (array)->len; item++)

/* Appends a node or a line to an array of them, unless it is there. */
void numbers_add(GArray *numbers, uint32_t number);
bool numbers_contain(const GArray *numbers, uint32_t number);
GArray *numbers_new(void);

/* Removes and returns the last one. */
uint32_t numbers_pop(GArray *numbers);

/* For arrays whose elements start with a uint32_t key, such as an address or a line. The sort is stable. */
void sort_by_key(GArray *array);
/* The index of the first element whose key is at least `key`, which may be the length. */
unsigned index_from_key(const GArray *sorted, uint64_t key);

/* By strcmp(). */
void sort_strings(GPtrArray *strings);
