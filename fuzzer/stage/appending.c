/*
 * Many faults need one command to leave a state and the next to trip over it. So each text that has run new code
 * is continued with its own last lines, or with those of a text that gets nearest to a target's site.
 */
#include "arrays.h"
#include "fault_hooks.h"
#include "fuzzer/core/fuzzer.h"
#include "fuzzer/mutator/lexer.h"
#include "fuzzer/structure/lengths.h"

/* The texts that lines are taken from for one test case, and for one whose new code is near a target. */
#define SOURCES 4
#define NEAR_SOURCES 32

/* The endings of a source that are tried: its last line, its last two and so on, and then all of it. */
#define ENDINGS 10

/* Test cases that are drawn to find another than the cheapest that gets nearest to the site. */
#define DRAWS 16

typedef struct {
	GBytes *text;
	size_t changed;			/* the last byte in which it differs from its parent */
	unsigned sources, most_sources; /* that it has had, and is to have */
	const Testcase *cheapest;	/* the last source that was the cheapest at the nearest node */
} Task;

typedef struct {
	GArray *tasks;

	/* The pair in hand. */
	GBytes *text, *source; /* NULL if there is none */
	size_t changed, next;
	Fuzzer *fuzzer;
} Appending;

static void task_clear(gpointer task)
{
	g_bytes_unref(((Task *)task)->text);
}

static void init(void *self, Fuzzer *fuzzer)
{
	Appending *appending = self;

	appending->fuzzer = fuzzer;
	appending->tasks = g_array_new(false, false, sizeof(Task));
	g_array_set_clear_func(appending->tasks, task_clear);
}

static void drop_pair(Appending *appending)
{
	g_clear_pointer(&appending->text, g_bytes_unref);
	g_clear_pointer(&appending->source, g_bytes_unref);
}

static void clear(void *self)
{
	drop_pair(self);
	g_array_unref(((Appending *)self)->tasks);
}

static void on_add(void *self, G_GNUC_UNUSED Fuzzer *fuzzer, const Newcomer *newcomer)
{
	Appending *appending = self;
	const Testcase *testcase = newcomer->testcase;
	const Input text = input_of(testcase->input);

	if (!newcomer->new_nodes->len || !testcase->is_text || testcase->crashes || !text.length)
		return;

	const Change change = change_between(newcomer->origin, text);
	Task task = { g_bytes_ref(testcase->input), MAX(change.start + change.added, 1) - 1,
		      .most_sources = testcase->near_for ? NEAR_SOURCES : SOURCES };
	g_array_append_val(appending->tasks, task);
}

static bool wants(const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, G_GNUC_UNUSED const Round *round,
		  G_GNUC_UNUSED const void *state)
{
	const Appending *appending = self;

	return appending->text || appending->tasks->len;
}

/* The last node that has run before the site of one of the tracked targets, or GRAPH_NONE. */
static NodeId nearest_node(Fuzzer *fuzzer)
{
	const Tracking *tracking = fuzzer->direction.tracking;

	if (!tracking->target_count || !fuzzer->config->techniques.distance_feedback)
		return GRAPH_NONE;

	const Target *target = tracking->targets[rng_below(&fuzzer->rng, tracking->target_count)].target;
	g_autoptr(GArray) nodes = nodes_before_site(fuzzer->graph, target);
	ARRAY_FOR_EACH(NodeId, node, nodes)
		if (corpus_covers(fuzzer->corpus, *node))
			return *node;
	return GRAPH_NONE;
}

/* First the text itself, then the cheapest at the nearest node whenever that is a new one, and else any that gets
 * there. */
static GBytes *choose_source(Fuzzer *fuzzer, Task *task)
{
	const Corpus *corpus = fuzzer->corpus;

	if (!task->sources)
		return task->text;

	const NodeId node = nearest_node(fuzzer);
	if (node == GRAPH_NONE)
		return NULL;
	if (task->cheapest != corpus->favoured[TIER_ALL][node]) {
		task->cheapest = corpus->favoured[TIER_ALL][node];
		return task->cheapest->input;
	}
	for (unsigned i = 0; i < DRAWS; i++) {
		const Testcase *other = corpus_draw(corpus, &fuzzer->rng);

		if (path_holds(fuzzer->graph, corpus_path(corpus, other), node))
			return other->input;
	}
	return NULL;
}

/* Takes the task that has had the smallest part of its sources, and of those the newest. */
static void take_pair(Appending *appending)
{
	Task *const tasks = (Task *)appending->tasks->data, *task = tasks;

	ARRAY_FOR_EACH(Task, other, appending->tasks)
		if (other->sources * task->most_sources <= task->sources * other->most_sources)
			task = other;

	GBytes *source = choose_source(appending->fuzzer, task);
	if (source) {
		appending->text = g_bytes_ref(task->text);
		appending->source = g_bytes_ref(source);
		appending->changed = task->changed;
		appending->next = 0;
	}
	if (++task->sources == task->most_sources)
		g_array_remove_index(appending->tasks, task - tasks);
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

/* What follows the changed line may undo its work, so each ending is tried there first, and then at the text's end. */
static void make_mutant(void *context, size_t number)
{
	const Appending *appending = context;
	Fuzzer *fuzzer = appending->fuzzer;
	const Input text = input_of(appending->text), ending = ending_of(input_of(appending->source), number % ENDINGS);
	const Extent line = lexer_line(text, appending->changed);
	const size_t cut = line.start + line.length;
	const Input head = { text.bytes, number < ENDINGS ? cut : text.length };

	if (!ending.length || (number >= ENDINGS && cut == text.length))
		return;

	Draft draft = runner_draft(fuzzer->runner, head, MIN(head.length + 1 + ending.length, fuzzer->max_length));
	if (head.bytes[head.length - 1] != '\n')
		draft_append(&draft, input_of_text("\n"));
	if (draft_append(&draft, ending))
		runner_submit(fuzzer->runner, &draft);
}

static void run(void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	const size_t end = (size_t)2 * ENDINGS;
	Appending *appending = self;

	while (wants(self, fuzzer, round, state) && fuzzer_has_budget(fuzzer)) {
		if (!appending->text)
			take_pair(appending);
		else if ((appending->next = fuzzer_run_series(fuzzer, appending->next, end, make_mutant, self)) == end)
			drop_pair(appending);
	}
}

const StageOps stage_appending = {
	.common = { .size = sizeof(Appending), .starts_late = true, .init = init, .clear = clear, .on_add = on_add },
	.ignores_testcase = true,
	.share = 0.15,
	.finds_seldom = true,
	.wants = wants,
	.run = run,
};
