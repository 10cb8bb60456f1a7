/*
 * Learns which fields of a test case are lengths or offsets, and keeps them right in the mutants of other stages. A
 * field is one if raising it loses coverage, and inserting as many bytes at the place that it points to brings that
 * back. The idea is FrameShift's.
 */
#include "fuzzer/structure/lengths.h"
#include "arrays.h"
#include "fuzzer/core/fuzzer.h"

/* What a field is raised by. It keeps a length a multiple of the usual sizes of an element. */
#define RAISE 24

/* Bytes at each end of an input that are examined. Records further in are found by walking from these. */
#define EXAMINED_HEAD 1024
#define EXAMINED_TAIL 128

#define MAX_LENGTHS 32

typedef struct {
	size_t next; /* the position of the next field's lowest byte */
	bool is_done;
} Learning;

typedef struct {
	uint32_t counter;
	uint8_t count;
} Hit;

typedef struct {
	Fuzzer *fuzzer;
	const Round *round;
	Input input;
	GArray *hits; /* of the test case's own run */
	uint8_t *room;
} Prober;

static bool wants(G_GNUC_UNUSED const void *self, const Fuzzer *fuzzer, const Round *round, const void *state)
{
	const Testcase *testcase = round->testcase;
	bool matters = testcase->is_seed || (!testcase->lengths && testcase_is_near(testcase));

	return !((const Learning *)state)->is_done && matters && !testcase->is_text &&
	       g_bytes_get_size(testcase->input) + RAISE <= fuzzer->max_length;
}

/* The counters that fall short when the field is raised. With an `end`, as many bytes are inserted there. */
static unsigned loss_with(const Prober *prober, Field field, const size_t *end)
{
	const Input input = prober->input;
	Draft draft = { memcpy(prober->room, input.bytes, input.length), input.length, input.length + RAISE };
	unsigned loss = 0;

	field_set(draft.bytes, field, field_get(input.bytes, field) + RAISE);
	if (end) {
		draft_resize(&draft, (Extent){ *end, 0 }, RAISE);
		memset(draft.bytes + *end, 0, RAISE);
		lengths_follow(prober->round->testcase->lengths, input, (Change){ *end, 0, RAISE }, &draft);
	}
	fuzzer_repair_after(prober->fuzzer, prober->round, TECHNIQUE_lengths, &draft);
	runner_try(prober->fuzzer->runner, draft_input(&draft));
	ARRAY_FOR_EACH(Hit, hit, prober->hits)
		loss += runner_maps(prober->fuzzer->runner)->counters[hit->counter] < hit->count;
	return loss;
}

/* Bytes inserted anywhere inside a record bring its coverage back, so of equally good anchors the last is taken. */
static bool find_anchor(const Prober *prober, Length *length)
{
	const Field field = length->field;
	const size_t after = field.start + field.width, value = field_get(prober->input.bytes, field);
	const size_t anchors[] = { 0,	      field.start - 4, field.start - 1, field.start, after,
				   after + 1, after + 2,       after + 4,	after + 8 };
	const unsigned loss = loss_with(prober, field, NULL);
	unsigned least = loss / 4;
	bool is_found = false;

	for (size_t i = 0; i < G_N_ELEMENTS(anchors) && loss; i++) {
		size_t end = anchors[i] + value;

		if (anchors[i] > prober->input.length || end > prober->input.length ||
		    (end > field.start && end < after))
			continue;

		unsigned left = loss_with(prober, field, &end);
		if (left <= least) {
			least = left;
			length->anchor = anchors[i];
			is_found = true;
		}
	}
	return is_found;
}

/* Tries the fields that have their lowest byte here. Of those with one value only the widest is tried. */
static void examine(const Prober *prober, size_t position)
{
	Testcase *testcase = prober->round->testcase;
	const Input input = prober->input;
	uint64_t tried = 0;

	if (!input.bytes[position] || lengths_hold(testcase->lengths, position))
		return;
	for (unsigned choice = 0; choice < 6; choice++) {
		/* Between zeros both byte orders give the same value, and the aligned field is the likelier. */
		const unsigned width = 4 >> choice / 2, is_big_endian = choice % 2 != ((position + 1) % width == 0);
		Length length = { { is_big_endian ? position + 1 - width : position, width, is_big_endian }, 0 };

		if (length.field.start > position || length.field.start + width > input.length)
			continue;

		uint64_t value = field_get(input.bytes, length.field);
		if (value == tried || value > input.length || (value + RAISE) >> 8 * width)
			continue;
		tried = value;
		if (find_anchor(prober, &length)) {
			testcase->lengths = testcase->lengths ?: g_array_new(FALSE, FALSE, sizeof(Length));
			g_array_append_val(testcase->lengths, length);
			return;
		}
	}
}

static void run(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	Learning *learning = state;
	const Input input = input_of(round->testcase->input);
	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(Hit));
	g_autofree uint8_t *room = g_malloc(input.length + RAISE);
	const Prober prober = { fuzzer, round, input, hits, room };
	const FeedbackMaps *maps = runner_maps(fuzzer->runner);

	runner_try(fuzzer->runner, input);
	FOR_EACH_HIT(i, maps, fuzzer->runner->counter_count)
		g_array_append_vals(hits, &(Hit){ i, maps->counters[i] }, 1);
	while (learning->next < input.length && fuzzer_has_budget(fuzzer)) {
		examine(&prober, learning->next++);
		if (learning->next == EXAMINED_HEAD)
			learning->next = MAX(learning->next, input.length - EXAMINED_TAIL);
	}
	learning->is_done = learning->next >= input.length ||
			    (round->testcase->lengths && round->testcase->lengths->len >= MAX_LENGTHS);
}

static void on_add(G_GNUC_UNUSED void *self, G_GNUC_UNUSED Fuzzer *fuzzer, const Newcomer *newcomer)
{
	Testcase *testcase = newcomer->testcase;

	if (newcomer->origin.length && testcase->parent->lengths)
		testcase->lengths =
			lengths_inherit(testcase->parent->lengths, newcomer->origin, input_of(testcase->input));
}

static void repair(G_GNUC_UNUSED void *self, G_GNUC_UNUSED Fuzzer *fuzzer, const Testcase *testcase,
		   G_GNUC_UNUSED void *state, Draft *draft)
{
	Input before = input_of(testcase->input);

	if (testcase->lengths && draft->length != before.length)
		lengths_follow(testcase->lengths, before, change_between(before, draft_input(draft)), draft);
}

const StageOps stage_lengths = {
	.common = { .starts_late = true, .on_add = on_add },
	.state_size = sizeof(Learning),
	.share = 0.15,
	.wants = wants,
	.run = run,
	.repair = repair,
};
