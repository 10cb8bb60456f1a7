/*
 * Finds which parts of a text its new coverage needs, and fills the gaps between them with the needed parts of other
 * texts. That combines the features of two inputs without a grammar. The idea is Grimoire's.
 */
#include "arrays.h"
#include "fuzzer/core/fuzzer.h"
#include "fuzzer/mutator/lexer.h"

/* Bytes of the longest text that is generalised, and of the longest mutant. */
#define LONGEST_TEXT 2048
#define LONGEST_MUTANT 4096

/* Mutants of one outline, and of one whose new code is near a target. */
#define MUTANTS 300
#define NEAR_MUTANTS 5000

/* How deep outlines are put into one another. */
#define FILLING_DEPTH 2

/* What is left of a text, and where something was taken out. */
typedef struct {
	GByteArray *text;
	GArray *gaps; /* uint32_t: offsets in `text`, ascending. Its two ends are always among them */
} Outline;

/* What a test case was the first to run. */
typedef struct {
	GArray *counters; /* uint32_t */
	bool is_near;
} Novelty;

typedef struct {
	GHashTable *novelties; /* Novelty, by Testcase */
	GPtrArray *outlines, *near_outlines;
} Generalizer;

/* The pieces that are taken out, in this order. Each finder gives the one at a position. */
typedef Extent Finder(Input text, size_t position);
static Finder *const finders[] = { lexer_line, lexer_group_inside, lexer_token };

typedef struct {
	Outline *outline; /* NULL before the first round. The stage owns it once it is complete */
	unsigned finder;
	size_t end; /* of the text that this finder has yet to go through, backward */
	unsigned mutants;
} Generalization;

static void outline_free(gpointer data)
{
	Outline *outline = data;

	g_byte_array_unref(outline->text);
	g_array_unref(outline->gaps);
	g_free(outline);
}

static void novelty_free(gpointer novelty)
{
	g_array_unref(((Novelty *)novelty)->counters);
	g_free(novelty);
}

static void init(void *self, G_GNUC_UNUSED Fuzzer *fuzzer)
{
	*(Generalizer *)self = (Generalizer){ g_hash_table_new_full(NULL, NULL, NULL, novelty_free),
					      g_ptr_array_new_with_free_func(outline_free), g_ptr_array_new() };
}

static void clear(void *self)
{
	Generalizer *generalizer = self;

	g_hash_table_unref(generalizer->novelties);
	g_ptr_array_unref(generalizer->outlines);
	g_ptr_array_unref(generalizer->near_outlines);
}

static bool is_complete(const Generalization *work)
{
	return work->finder == G_N_ELEMENTS(finders);
}

static void clear_state(void *state)
{
	Generalization *work = state;

	if (!is_complete(work))
		g_clear_pointer(&work->outline, outline_free);
}

static void on_add(void *self, Fuzzer *fuzzer, const Newcomer *newcomer)
{
	Generalizer *generalizer = self;
	Testcase *testcase = newcomer->testcase;
	g_autoptr(GArray) counters = numbers_new();
	bool is_near = false;

	ARRAY_FOR_EACH(NodeId, node, newcomer->new_nodes) {
		const uint32_t counter = fuzzer_counter_of(fuzzer, *node);

		if (!counter)
			continue;
		g_array_append_vals(counters, &(uint32_t){ counter - 1 }, 1);
		is_near |= direction_is_near(&fuzzer->direction, *node);
	}
	if (counters->len && testcase->is_text && !testcase->crashes)
		g_hash_table_insert(generalizer->novelties, testcase,
				    g_memdup2(&(Novelty){ g_steal_pointer(&counters), is_near }, sizeof(Novelty)));
}

static bool wants(const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round, const void *state)
{
	const Novelty *novelty = g_hash_table_lookup(((const Generalizer *)self)->novelties, round->testcase);

	return novelty && g_bytes_get_size(round->testcase->input) <= LONGEST_TEXT &&
	       ((const Generalization *)state)->mutants < (novelty->is_near ? NEAR_MUTANTS : MUTANTS);
}

static Input text_of(const Outline *outline)
{
	return (Input){ outline->text->data, outline->text->len };
}

static bool keeps_novelty(Runner *runner, const Novelty *novelty, Input text)
{
	if (runner_try(runner, text) > RUN_LOST)
		return false;
	ARRAY_FOR_EACH(uint32_t, counter, novelty->counters)
		if (!runner_maps(runner)->counters[*counter])
			return false;
	return true;
}

/* What the fuzzing binary does not show of the novelty, such as start-up or code past a dead end, is dropped from it.
 */
static void start(Generalization *work, Runner *runner, Novelty *novelty, Input input)
{
	work->outline = g_memdup2(
		&(Outline){ g_byte_array_append(g_byte_array_new(), input.bytes, input.length), numbers_new() },
		sizeof(Outline));
	g_array_append_vals(work->outline->gaps, (uint32_t[]){ 0, input.length }, 2);
	work->end = input.length;
	runner_try(runner, input);
	for (unsigned i = novelty->counters->len; i-- > 0;)
		if (!runner_maps(runner)->counters[g_array_index(novelty->counters, uint32_t, i)])
			g_array_remove_index_fast(novelty->counters, i);
}

static void take_out(Outline *outline, Extent piece)
{
	const unsigned first = index_from_key(outline->gaps, piece.start);

	g_byte_array_remove_range(outline->text, piece.start, piece.length);
	g_array_remove_range(outline->gaps, first,
			     index_from_key(outline->gaps, piece.start + piece.length + 1) - first);
	for (unsigned i = first; i < outline->gaps->len; i++)
		g_array_index(outline->gaps, uint32_t, i) -= piece.length;
	g_array_insert_vals(outline->gaps, first, &(uint32_t){ piece.start }, 1);
}

static void try_next_piece(Generalization *work, Runner *runner, const Novelty *novelty)
{
	const Input text = text_of(work->outline);
	const Extent piece = work->end ? finders[work->finder](text, work->end - 1) : (Extent){ 0 };
	uint8_t bytes[LONGEST_TEXT];

	if (piece.length && piece.length < text.length) {
		Draft trial = { memcpy(bytes, text.bytes, text.length), text.length, text.length };

		draft_resize(&trial, piece, 0);
		if (keeps_novelty(runner, novelty, draft_input(&trial)))
			take_out(work->outline, piece);
	}
	work->end = work->end ? MIN(work->end - 1, piece.start) : 0;
	if (!work->end) {
		work->finder++;
		work->end = work->outline->text->len;
	}
}

static const Outline *any_outline(const Generalizer *generalizer, Rng *rng)
{
	const GPtrArray *outlines = generalizer->near_outlines->len && rng_one_in(rng, 2) ? generalizer->near_outlines
											  : generalizer->outlines;

	return outlines->pdata[rng_below(rng, outlines->len)];
}

/* Appends the outline from the first of `gaps` to the last, with a few of them filled. */
static void append_filled(const Generalizer *generalizer, Fuzzer *fuzzer, const Outline *outline, Span gaps,
			  unsigned depth, Draft *draft)
{
	Rng *rng = &fuzzer->rng;
	const uint32_t *offsets = (const uint32_t *)outline->gaps->data;
	const size_t surely_filled = depth == FILLING_DEPTH ? gaps.first + rng_below(rng, gaps.count) : SIZE_MAX;

	SPAN_FOR_EACH(i, gaps) {
		if (i > gaps.first)
			draft_append(draft,
				     (Input){ outline->text->data + offsets[i - 1], offsets[i] - offsets[i - 1] });
		if (i != surely_filled && (!depth || !rng_one_in(rng, 3 * gaps.count)))
			continue;
		if (rng_one_in(rng, 6)) {
			draft_append(draft, tokens_pick(fuzzer->tokens, rng, true));
			continue;
		}

		const Outline *other = any_outline(generalizer, rng);
		Span slice = { 0, other->gaps->len };
		if (rng_one_in(rng, 2)) {
			slice.first = rng_below(rng, other->gaps->len - 1);
			slice.count = 2 + rng_below(rng, other->gaps->len - 1 - slice.first);
		}
		append_filled(generalizer, fuzzer, other, slice, depth - 1, draft);
	}
}

static void run(void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	Generalizer *generalizer = self;
	Generalization *work = state;
	Novelty *novelty = g_hash_table_lookup(generalizer->novelties, round->testcase);

	if (!work->outline)
		start(work, fuzzer->runner, novelty, input_of(round->testcase->input));
	if (!novelty->counters->len || !work->outline->text->len) {
		clear_state(work);
		g_hash_table_remove(generalizer->novelties, round->testcase);
		return;
	}
	while (!is_complete(work) && fuzzer_has_budget(fuzzer)) {
		try_next_piece(work, fuzzer->runner, novelty);
		if (is_complete(work))
			g_ptr_array_add(generalizer->outlines, work->outline);
		if (is_complete(work) && novelty->is_near)
			g_ptr_array_add(generalizer->near_outlines, work->outline);
	}
	for (; is_complete(work) && wants(self, fuzzer, round, state) && fuzzer_has_budget(fuzzer); work->mutants++) {
		const Outline *outer =
			rng_one_in(&fuzzer->rng, 4) ? any_outline(generalizer, &fuzzer->rng) : work->outline;
		Draft draft = runner_draft(fuzzer->runner, input_of_text(""), MIN(LONGEST_MUTANT, fuzzer->max_length));

		append_filled(generalizer, fuzzer, outer, (Span){ 0, outer->gaps->len }, FILLING_DEPTH, &draft);
		runner_submit(fuzzer->runner, &draft);
	}
}

const StageOps stage_generalize = {
	.common = { .size = sizeof(Generalizer), .starts_late = true, .init = init, .clear = clear, .on_add = on_add },
	.state_size = sizeof(Generalization),
	.clear_state = clear_state,
	.share = 0.15,
	.wants = wants,
	.run = run,
};
