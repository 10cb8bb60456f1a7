/*
 * Renames each word of a short text to each hinted word, and does the same with the results that run code which is new
 * to this search. In an interpreter the right name often runs none that is new to the campaign, so the feedbacks alone
 * would lose it.
 */
#include "fuzzer/core/fuzzer.h"
#include "fuzzer/mutator/lexer.h"
#include "fuzzer/mutator/rename.h"

/* Bytes of a text that gets hints, and that it may grow to. */
#define LONGEST_TEXT 256
#define LONGEST_RENAMED 512

#define MOST_HINTS 64

/* Texts that are gone through for a seed, and for any other test case. */
#define SEED_TEXTS 32
#define MUTANT_TEXTS 2

/* A text that waits for its turn. */
typedef struct {
	GBytes *text;
	unsigned breadth; /* the counters that it hits */
} Lead;

typedef struct {
	GArray *leads; /* the one in hand comes first. NULL before the first round, and after the last */
	bool *is_hit;  /* for each counter, by any of the leads */
	size_t position;
	unsigned next_hint, finished_texts;
	bool is_done;
} Search;

static void lead_clear(gpointer lead)
{
	g_bytes_unref(((Lead *)lead)->text);
}

static void clear_state(void *state)
{
	Search *search = state;

	g_clear_pointer(&search->leads, g_array_unref);
	g_clear_pointer(&search->is_hit, g_free);
}

static bool wants(G_GNUC_UNUSED const void *self, const Fuzzer *fuzzer, const Round *round, const void *state)
{
	const Testcase *testcase = round->testcase;
	const Search *search = state;
	const bool is_worth_it = testcase->is_text && (testcase->favoured_for || !testcase->parent) &&
				 g_bytes_get_size(testcase->input) <= LONGEST_TEXT &&
				 tokens_hinted(fuzzer->tokens)->len;

	return search->leads || (is_worth_it && !search->is_done);
}

/* A text that runs less than `least_breadth` has been turned away, and is no lead. */
static void try_text(Runner *runner, Search *search, Input text, unsigned least_breadth)
{
	const unsigned breadth = runner_try(runner, text) <= RUN_LOST ? runner_breadth(runner) : 0;
	bool is_new = false;

	if (!breadth || breadth < least_breadth)
		return;
	FOR_EACH_HIT(i, runner_maps(runner), runner->counter_count) {
		is_new |= !search->is_hit[i];
		search->is_hit[i] = true;
	}
	if (is_new)
		g_array_append_vals(search->leads, &(Lead){ g_bytes_new(text.bytes, text.length), breadth }, 1);
}

static void try_hint(Fuzzer *fuzzer, Search *search, Input hint)
{
	const Lead base = g_array_index(search->leads, Lead, 0);
	const Input text = input_of(base.text);
	uint8_t bytes[LONGEST_RENAMED];
	Draft draft = { memcpy(bytes, text.bytes, text.length), text.length,
			MAX(MIN(fuzzer->max_length, sizeof(bytes)), text.length) };

	draft_rename(&draft, lexer_token(text, search->position), hint);
	try_text(fuzzer->runner, search, draft_input(&draft), base.breadth);
}

static void take_step(Fuzzer *fuzzer, Search *search)
{
	const GPtrArray *hints = tokens_hinted(fuzzer->tokens);
	const Input text = input_of(g_array_index(search->leads, Lead, 0).text);

	if (search->position >= text.length) {
		g_array_remove_index(search->leads, 0);
		search->finished_texts++;
		search->position = 0;
	} else if (search->next_hint < MIN(hints->len, MOST_HINTS) && g_ascii_isalpha(text.bytes[search->position])) {
		try_hint(fuzzer, search, input_of(hints->pdata[search->next_hint++]));
	} else {
		search->position += lexer_token(text, search->position).length;
		search->next_hint = 0;
	}
}

static void run(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	const Testcase *testcase = round->testcase;
	Search *search = state;

	if (!search->leads) {
		search->leads = g_array_new(FALSE, FALSE, sizeof(Lead));
		g_array_set_clear_func(search->leads, lead_clear);
		search->is_hit = g_new0(bool, fuzzer->direction.layout->counted->len);
		try_text(fuzzer->runner, search, input_of(testcase->input), 0);
	}
	while (search->leads->len && search->finished_texts < (testcase->parent ? MUTANT_TEXTS : SEED_TEXTS)) {
		if (!fuzzer_has_budget(fuzzer))
			return;
		take_step(fuzzer, search);
	}
	clear_state(search);
	search->is_done = true;
}

const StageOps stage_hints = {
	.state_size = sizeof(Search), .clear_state = clear_state, .share = 0.15, .wants = wants, .run = run
};
