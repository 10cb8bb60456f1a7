#include "minimise.h"

#include "fuzzer/engine/draft.h"
#include "fuzzer/exec/clock.h"

/* Bytes. Shorter cuts are tried at every position, since records do not start at powers of two. */
#define SLIDING_CUT 8

typedef struct {
	Draft best, trial;
	InputTest test;
	void *context;
	double deadline;
} Search;

static bool try_cut(Search *search, Extent cut)
{
	Draft *trial = &search->trial;

	trial->length = search->best.length;
	memcpy(trial->bytes, search->best.bytes, trial->length);
	draft_resize(trial, cut, 0);
	if (!search->test(draft_input(trial), search->context))
		return false;
	return draft_resize(&search->best, cut, 0);
}

static void cut_pieces(Search *search, size_t length)
{
	size_t step = length <= SLIDING_CUT ? 1 : length;

	for (size_t end = search->best.length; end >= length && clock_now() < search->deadline;)
		end -= try_cut(search, (Extent){ end - length, length }) ? length : step;
}

GBytes *minimise(Input input, InputTest test, void *context, double deadline)
{
	g_autofree uint8_t *best = memcpy(g_malloc(input.length + 1), input.bytes, input.length);
	g_autofree uint8_t *trial = g_malloc(input.length + 1);
	Search search = { { best, input.length, input.length }, { trial, 0, input.length }, test, context, deadline };

	for (size_t before = SIZE_MAX; search.best.length < before;) {
		before = search.best.length;
		for (size_t length = before; length > 0;
		     length = length > SLIDING_CUT ? MAX(length / 2, SLIDING_CUT) : length - 1)
			cut_pieces(&search, length);
	}
	return g_bytes_new(best, search.best.length);
}
