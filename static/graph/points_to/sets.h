/*
 * Sets of small integers, each stored once. In a large program most pointers end up with one of a few large sets, so
 * comparing two is comparing their ids, and a union that was worked out once is looked up afterwards.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint32_t Set;
#define SET_EMPTY 0

typedef struct Sets Sets;

Sets *sets_new(void);
void sets_free(Sets *sets);
size_t sets_bytes(const Sets *sets);

/* Gathers a new set, which sets_take() returns. No other set may be made in between. */
void sets_gather(Sets *sets, uint32_t element);
void sets_gather_all(Sets *sets, Set set);
Set sets_take(Sets *sets);

Set set_of(Sets *sets, uint32_t element);
Set set_union(Sets *sets, Set a, Set b);
bool set_contains(const Sets *sets, Set set, uint32_t element);

/* 64 elements that start at 64 * index. */
typedef struct {
	uint64_t index, bits;
} SetWord;

typedef struct {
	const SetWord *word, *end;
	uint64_t bits;
} SetCursor;

SetCursor set_cursor(const Sets *sets, Set set);

static inline bool set_next(SetCursor *cursor, uint32_t *element)
{
	if (!cursor->bits) {
		if (cursor->word == cursor->end)
			return false;
		cursor->bits = cursor->word++->bits;
	}
	*element = cursor->word[-1].index * 64 + __builtin_ctzll(cursor->bits);
	cursor->bits &= cursor->bits - 1;
	return true;
}
