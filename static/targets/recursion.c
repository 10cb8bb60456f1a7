#include "recursion.h"

#include "arrays.h"
#include "spelling.h"

/* A function recurses if it has at least this share of the frames of the most frequent: leaves may repeat a little. */
#define RECURSION_SHARE (1.0 / 8)

GPtrArray *recursing_functions(const GArray *frames)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	GPtrArray *recursing = g_ptr_array_new();
	unsigned most = 0;

	ARRAY_FOR_EACH(Frame, frame, frames) {
		unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, frame->function)) + 1;

		g_hash_table_insert(counts, (void *)frame->function, GUINT_TO_POINTER(count));
		most = MAX(most, count);
	}
	ARRAY_FOR_EACH(Frame, frame, frames) {
		unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, frame->function));

		if (frame->function && count > 1 && count >= most * RECURSION_SHARE)
			g_ptr_array_add(recursing, (void *)frame->function);
		g_hash_table_remove(counts, frame->function);
	}
	return recursing;
}

static bool names_contain(const GPtrArray *names, const char *name)
{
	for (unsigned i = 0; i < names->len; i++)
		if (names_same(names->pdata[i], name))
			return true;
	return false;
}

static bool may_be_hidden(const GArray *frames, const char *name)
{
	ARRAY_FOR_EACH(TargetFrame, frame, frames)
		ARRAY_FOR_EACH(Frame, hideable, frame->hideable)
			if (names_same(hideable->function, name))
				return true;
	return false;
}

Match recursion_match(const Target *target, const Stack *stack)
{
	g_autoptr(GPtrArray) actual = recursing_functions(stack->frames);
	const GArray *frames = target_last_state(target)->frames;
	unsigned shared = 0;

	for (unsigned i = 0; i < target->recursing->len; i++)
		shared += names_contain(actual, target->recursing->pdata[i]);
	if (shared < target->recursing->len)
		return shared ? MATCH_NEAR : MATCH_NONE;
	for (unsigned i = 0; i < actual->len; i++)
		if (!names_contain(target->recursing, actual->pdata[i]) && !may_be_hidden(frames, actual->pdata[i]) &&
		    !may_be_hidden(target->compared, actual->pdata[i]))
			return MATCH_NEAR;
	return MATCH_FULL;
}

bool recurses_in_compared(const Target *target, const Stack *stack)
{
	g_autoptr(GPtrArray) actual = recursing_functions(stack->frames);

	ARRAY_FOR_EACH(TargetFrame, frame, target->compared)
		if (names_contain(actual, frame->function))
			return true;
	return false;
}
