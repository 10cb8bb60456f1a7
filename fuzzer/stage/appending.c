/*
 * Many faults need one command to leave a state and the next to trip over it. So each text that is the best way to some
 * code is continued with its own last lines, and with those of the text that gets nearest to a target's site.
 */
#include "arrays.h"
#include "fault_hooks.h"
#include "fuzzer/core/fuzzer.h"
#include "fuzzer/mutator/lexer.h"

/* The endings of one text that are tried: its last line, its last two and so on, and then all of it. */
#define ENDINGS 12

/* Nodes before a site among which one that has run is looked for. */
#define NODES_BEFORE_SITE 48

typedef struct {
	size_t next; /* counts through the endings of the test case, and then through those of the nearest one */
} Appending;

typedef struct {
	Fuzzer *fuzzer;
	const Testcase *own, *nearest; /* the second may be NULL */
} Pair;

static bool wants(G_GNUC_UNUSED const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round,
		  const void *state)
{
	const Testcase *testcase = round->testcase;

	return testcase->is_text && testcase->favoured_for && g_bytes_get_size(testcase->input) &&
	       ((const Appending *)state)->next < (size_t)2 * ENDINGS;
}

/* The cheapest test case at the last node that has run before the site of one of the tracked targets, or NULL. */
static const Testcase *find_nearest(Fuzzer *fuzzer)
{
	const Tracking *tracking = fuzzer->direction.tracking;

	if (!tracking->target_count || !fuzzer->config->techniques.distance_feedback)
		return NULL;

	const Target *target = tracking->targets[rng_below(&fuzzer->rng, tracking->target_count)].target;
	g_autoptr(GArray) nodes = nodes_before_site(fuzzer->graph, target, NODES_BEFORE_SITE);
	ARRAY_FOR_EACH(NodeId, node, nodes)
		if (corpus_covers(fuzzer->corpus, *node))
			return fuzzer->corpus->favoured[TIER_ALL][*node];
	return NULL;
}

/* It is empty if an earlier ending was already the whole text. */
static Input ending_of(Input text, unsigned number)
{
	size_t start = text.length;

	for (unsigned i = 0; i <= number; i++) {
		if (!start)
			return (Input){ 0 };
		start = i == ENDINGS - 1 ? 0 : lexer_line(text, start - 1).start;
	}
	return input_part(text, (Extent){ start, text.length - start });
}

static void make_mutant(void *context, size_t number)
{
	const Pair *pair = context;
	const Testcase *source = number < ENDINGS ? pair->own : pair->nearest;
	const Input text = input_of(pair->own->input);
	const Input ending = source ? ending_of(input_of(source->input), number % ENDINGS) : (Input){ 0 };
	const size_t room = text.length + 1 + ending.length;

	if (!ending.length || room > pair->fuzzer->max_length)
		return;

	Draft draft = runner_draft(pair->fuzzer->runner, text, room);
	if (text.bytes[text.length - 1] != '\n')
		draft_append(&draft, input_of_text("\n"));
	draft_append(&draft, ending);
	runner_submit(pair->fuzzer->runner, &draft);
}

static void run(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	Appending *appending = state;
	const Testcase *nearest = find_nearest(fuzzer);
	Pair pair = { fuzzer, round->testcase, nearest == round->testcase ? NULL : nearest };

	appending->next = fuzzer_run_series(fuzzer, appending->next, (size_t)2 * ENDINGS, make_mutant, &pair);
}

const StageOps stage_appending = {
	.common = { .starts_late = true }, .state_size = sizeof(Appending), .share = 0.1, .wants = wants, .run = run
};
