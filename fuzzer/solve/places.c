/* Finds the field that an operand comes from when an earlier check guards it, by changing groups of places at once. */
#include "arrays.h"
#include "evaluator.h"
#include "fuzzer/mutator/draft.h"

#define MAX_RUNS 160

/* With more, the operand is a value such as 0, which says nothing of where it comes from. */
#define MAX_PLACES 6

typedef struct {
	Evaluator evaluator;
	GArray *places, *guarded;
	uint8_t usual, wanted;
} Search;

static void fill(const Search *search, Extent group, uint8_t value)
{
	for (size_t i = group.start; i < group.start + group.length; i++)
		search->evaluator.base->data[g_array_index(search->places, uint32_t, i)] = value;
}

/* `group` is a range of the places. */
static void test_group(Search *search, Extent group)
{
	if (!group.length || evaluator_has_stopped(&search->evaluator) || search->guarded->len > MAX_PLACES)
		return;
	fill(search, group, search->wanted);

	bool is_seen = evaluator_read(&search->evaluator, &search->evaluator.request->goal, NULL).is_seen;
	fill(search, group, search->usual);
	if (is_seen || evaluator_has_stopped(&search->evaluator))
		return;
	if (group.length == 1) {
		g_array_append_val(search->guarded, g_array_index(search->places, uint32_t, group.start));
		return;
	}
	test_group(search, (Extent){ group.start, group.length / 2 });
	test_group(search, (Extent){ group.start + group.length / 2, group.length - group.length / 2 });
}

GArray *numeric_guarded_places(const SolveRequest *request, uint8_t *wanted)
{
	g_autoptr(GArray) places = numbers_new(), guarded = numbers_new();
	Search search = { .places = places, .guarded = guarded };

	evaluator_init(&search.evaluator, request);
	search.evaluator.max_runs = MAX_RUNS;

	Reading usual = evaluator_read(&search.evaluator, &request->goal, NULL);
	search.usual = usual.left;
	search.wanted = *wanted = usual.right;
	for (uint32_t i = 0; i < request->input.length && usual.is_seen && (usual.left ^ usual.right) <= UINT8_MAX; i++)
		if (request->input.bytes[i] == search.usual)
			g_array_append_val(places, i);
	test_group(&search, (Extent){ 0, places->len });
	g_array_set_size(guarded, guarded->len <= MAX_PLACES ? guarded->len : 0);
	evaluator_clear(&search.evaluator);
	return search.evaluator.is_interrupted ? NULL : g_steal_pointer(&guarded);
}
