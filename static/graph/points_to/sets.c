#include "sets.h"

#include <string.h>
#include <xxhash.h>

/* Entries in the table of known unions, as a power of two: 3 MB, which stays in the processor's cache. */
#define UNION_BITS 18

typedef struct {
	Set id;
	uint32_t hash, count;
	uint32_t gathered; /* the last round in which it was */
	SetWord words[];
} Stored;

typedef struct {
	Set a, b, result;
} Union;

struct Sets {
	GPtrArray *by_id;
	GHashTable *by_content;
	size_t bytes;
	GArray *gathered; /* uint64_t: a plain bit map */
	uint32_t round;
	Union unions[1 << UNION_BITS];
};

static unsigned stored_hash(const void *stored)
{
	return ((const Stored *)stored)->hash;
}

static gboolean stored_equal(const void *a, const void *b)
{
	const Stored *left = a, *right = b;

	return left->count == right->count && memcmp(left->words, right->words, left->count * sizeof(SetWord)) == 0;
}

Sets *sets_new(void)
{
	Sets *sets = g_new0(Sets, 1);

	sets->by_id = g_ptr_array_new_with_free_func(g_free);
	sets->by_content = g_hash_table_new(stored_hash, stored_equal);
	sets->gathered = g_array_new(false, true, sizeof(uint64_t));
	sets_take(sets); /* SET_EMPTY */
	return sets;
}

void sets_free(Sets *sets)
{
	g_hash_table_unref(sets->by_content);
	g_ptr_array_unref(sets->by_id);
	g_array_unref(sets->gathered);
	g_free(sets);
}

size_t sets_bytes(const Sets *sets)
{
	return sets->bytes;
}

static uint64_t *gathered_up_to(Sets *sets, size_t index)
{
	if (index >= sets->gathered->len)
		g_array_set_size(sets->gathered, index + 1);
	return (uint64_t *)sets->gathered->data;
}

void sets_gather(Sets *sets, uint32_t element)
{
	gathered_up_to(sets, element / 64)[element / 64] |= 1ull << element % 64;
}

void sets_gather_all(Sets *sets, Set set)
{
	Stored *stored = sets->by_id->pdata[set];
	if (set == SET_EMPTY || stored->gathered == sets->round)
		return;

	uint64_t *bits = gathered_up_to(sets, stored->words[stored->count - 1].index);
	for (uint32_t i = 0; i < stored->count; i++)
		bits[stored->words[i].index] |= stored->words[i].bits;
	stored->gathered = sets->round;
}

Set sets_take(Sets *sets)
{
	uint64_t *bits = (uint64_t *)sets->gathered->data;
	g_autofree Stored *stored = g_malloc(sizeof(Stored) + sets->gathered->len * sizeof(SetWord));

	*stored = (Stored){ .id = sets->by_id->len };
	for (uint32_t i = 0; i < sets->gathered->len; i++)
		if (bits[i]) {
			stored->words[stored->count++] = (SetWord){ i, bits[i] };
			bits[i] = 0;
		}
	stored->hash = XXH3_64bits(stored->words, stored->count * sizeof(SetWord));
	sets->round++;

	Stored *known = g_hash_table_lookup(sets->by_content, stored);
	if (!known) {
		size_t size = sizeof(Stored) + stored->count * sizeof(SetWord);
		known = g_memdup2(stored, size);
		g_hash_table_add(sets->by_content, known);
		g_ptr_array_add(sets->by_id, known);
		sets->bytes += size;
	}
	return known->id;
}

Set set_of(Sets *sets, uint32_t element)
{
	sets_gather(sets, element);
	return sets_take(sets);
}

Set set_union(Sets *sets, Set a, Set b)
{
	if (a == b || b == SET_EMPTY)
		return a;
	if (a == SET_EMPTY)
		return b;

	/* Fibonacci hashing. */
	Union *known = &sets->unions[((uint64_t)a << 32 | b) * 0x9e3779b97f4a7c15 >> (64 - UNION_BITS)];
	if (known->a != a || known->b != b) {
		sets_gather_all(sets, a);
		sets_gather_all(sets, b);
		*known = (Union){ a, b, sets_take(sets) };
	}
	return known->result;
}

SetCursor set_cursor(const Sets *sets, Set set)
{
	const Stored *stored = sets->by_id->pdata[set];

	return (SetCursor){ stored->words, stored->words + stored->count, 0 };
}

bool set_contains(const Sets *sets, Set set, uint32_t element)
{
	for (SetCursor cursor = set_cursor(sets, set); cursor.word < cursor.end; cursor.word++)
		if (cursor.word->index == element / 64)
			return cursor.word->bits >> element % 64 & 1;
	return false;
}
