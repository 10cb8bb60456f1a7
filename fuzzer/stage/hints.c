/*
 * Renames each word of a short text to each hinted word, and does the same with the results that run code which is new
 * to this search, or in which the program recognises a new word. In an interpreter the right name often runs no code
 * that is new to the campaign, so the feedbacks alone would lose it.
 */
#include "arrays.h"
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
	uint8_t *hit;  /* a bit for each counter that any of the leads hits */
	bool is_recognised[MOST_HINTS];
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
	g_clear_pointer(&search->hit, g_free);
}

static bool wants(G_GNUC_UNUSED const void *self, const Fuzzer *fuzzer, const Round *round, const void *state)
{
	const Testcase *testcase = round->testcase;
	const Search *search = state;
	const bool is_worth_it = testcase->is_text && (testcase->favoured_for || testcase->is_seed) &&
				 g_bytes_get_size(testcase->input) <= LONGEST_TEXT &&
				 tokens_hinted(fuzzer->tokens)->len;

	return search->leads || (is_worth_it && !search->is_done);
}

/* Returns how many counters the text hits, or 0 if its run did not finish. */
static unsigned run_text(Runner *runner, Input text)
{
	return runner_try(runner, text) <= RUN_LOST ? runner_breadth(runner) : 0;
}

/* Notes the counters of the last run, and returns whether one is new to this search. */
static bool note_hits(Search *search, Runner *runner)
{
	bool is_new = false;

	FOR_EACH_HIT(i, runner_maps(runner), runner->counter_count) {
		is_new |= !(search->hit[i / CHAR_BIT] >> i % CHAR_BIT & 1);
		search->hit[i / CHAR_BIT] |= 1 << i % CHAR_BIT;
	}
	return is_new;
}

static void add_lead(Search *search, unsigned place, Input text, unsigned breadth)
{
	g_array_insert_vals(search->leads, place, &(Lead){ g_bytes_new(text.bytes, text.length), breadth }, 1);
}

/* Whether the run compares the word with itself, as looking a name up in a table does. */
static bool recognises(Fuzzer *fuzzer, Input text, Input word)
{
	const GArray *log = tracer_log_compares(fuzzer->tracer, text, (Span){ 0, fuzzer->graph->hook_count },
						&fuzzer->runner->error);

	ARRAY_FOR_EACH(Compare, entry, log)
		if (fuzzer->graph->hooks[entry->hook].kind == HOOK_BYTES &&
		    input_equal((Input){ entry->operands[0], entry->lengths[0] }, word) &&
		    input_equal((Input){ entry->operands[1], entry->lengths[1] }, word))
			return true;
	return false;
}

static bool has_word(Input text, Input word)
{
	for (size_t position = 0; position < text.length; position += lexer_token(text, position).length)
		if (input_equal(input_part(text, lexer_token(text, position)), word))
			return true;
	return false;
}

static void try_hint(Fuzzer *fuzzer, Search *search, unsigned number, bool traces)
{
	const Lead base = g_array_index(search->leads, Lead, 0);
	const Input text = input_of(base.text), hint = input_of(tokens_hinted(fuzzer->tokens)->pdata[number]);
	uint8_t bytes[LONGEST_RENAMED];
	Draft draft = { memcpy(bytes, text.bytes, text.length), text.length,
			MAX(MIN(fuzzer->max_length, sizeof(bytes)), text.length) };
	const size_t renamed = draft_rename(&draft, lexer_token(text, search->position), hint);
	const unsigned breadth = run_text(fuzzer->runner, draft_input(&draft));
	/* A text that hits fewer counters than before was turned away. */
	const bool is_new = breadth >= base.breadth && note_hits(search, fuzzer->runner);

	/* A word that stands in the text twice may be compared with its own other use. */
	if (breadth && traces && !search->is_recognised[number] && renamed == 1 && !has_word(text, hint) &&
	    recognises(fuzzer, draft_input(&draft), hint)) {
		search->is_recognised[number] = true;
		add_lead(search, 1, draft_input(&draft), breadth);
	} else if (is_new) {
		add_lead(search, search->leads->len, draft_input(&draft), breadth);
	}
}

static void take_step(Fuzzer *fuzzer, Search *search, bool traces)
{
	const GPtrArray *hints = tokens_hinted(fuzzer->tokens);
	const Input text = input_of(g_array_index(search->leads, Lead, 0).text);

	if (search->position >= text.length) {
		g_array_remove_index(search->leads, 0);
		search->finished_texts++;
		search->position = 0;
	} else if (search->next_hint < MIN(hints->len, MOST_HINTS) && g_ascii_isalpha(text.bytes[search->position])) {
		try_hint(fuzzer, search, search->next_hint++, traces);
	} else {
		search->position += lexer_token(text, search->position).length;
		search->next_hint = 0;
	}
}

static void run(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	const Testcase *testcase = round->testcase;
	/* Seeing which words are recognised takes a second run for each text, which only a seed is worth. */
	const bool traces = testcase->is_seed && executor_tracing_cost(fuzzer->runner->executor) == 1;
	Search *search = state;

	if (!search->leads) {
		search->leads = g_array_new(FALSE, FALSE, sizeof(Lead));
		g_array_set_clear_func(search->leads, lead_clear);
		search->hit = g_malloc0(fuzzer->direction.layout->counted->len / CHAR_BIT + 1);

		const unsigned breadth = run_text(fuzzer->runner, input_of(testcase->input));
		if (breadth && note_hits(search, fuzzer->runner))
			add_lead(search, 0, input_of(testcase->input), breadth);
	}
	while (search->leads->len && search->finished_texts < (testcase->is_seed ? SEED_TEXTS : MUTANT_TEXTS)) {
		if (!fuzzer_has_budget(fuzzer))
			return;
		take_step(fuzzer, search, traces);
	}
	clear_state(search);
	search->is_done = true;
}

const StageOps stage_hints = {
	.state_size = sizeof(Search), .clear_state = clear_state, .share = 0.15, .wants = wants, .run = run
};
