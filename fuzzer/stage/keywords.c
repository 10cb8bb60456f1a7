/* Puts in place of each keyword of a text the others that the program uses together with it. */
#include "fuzzer/core/fuzzer.h"
#include "fuzzer/mutator/lexer.h"

/* A mutant's number is the position of its word times TOKENS_MAX_SIBLINGS, plus the number of the other word. */
typedef struct {
	size_t next;
} Keywords;

typedef struct {
	Fuzzer *fuzzer;
	Input input;
	Extent word;
	const GPtrArray *siblings;
} Swap;

static bool wants(G_GNUC_UNUSED const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round,
		  const void *state)
{
	const Testcase *testcase = round->testcase;
	bool matters = testcase_is_near(testcase) || testcase->is_seed || round->attempt->obstacle != GRAPH_NONE;

	return testcase->is_text && matters &&
	       ((const Keywords *)state)->next / TOKENS_MAX_SIBLINGS < g_bytes_get_size(testcase->input);
}

static void make_mutant(void *context, size_t number)
{
	const Swap *swap = context;
	Runner *runner = swap->fuzzer->runner;
	Input sibling = input_of(swap->siblings->pdata[number % TOKENS_MAX_SIBLINGS]);
	Draft draft =
		runner_draft(runner, swap->input, MIN(swap->input.length + sibling.length, swap->fuzzer->max_length));

	if (draft_replace(&draft, swap->word, sibling))
		runner_submit(runner, &draft);
}

static void run(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	Keywords *keywords = state;
	Swap swap = { .fuzzer = fuzzer, .input = input_of(round->testcase->input) };

	while (keywords->next / TOKENS_MAX_SIBLINGS < swap.input.length && fuzzer_has_budget(fuzzer)) {
		size_t position = keywords->next / TOKENS_MAX_SIBLINGS;

		swap.word = lexer_token(swap.input, position);
		swap.siblings = tokens_siblings(fuzzer->tokens, input_part(swap.input, swap.word));

		size_t end = position * TOKENS_MAX_SIBLINGS + (swap.siblings ? swap.siblings->len : 0);
		keywords->next = fuzzer_run_series(fuzzer, keywords->next, end, make_mutant, &swap);
		if (keywords->next >= end)
			keywords->next = MAX(swap.word.start + swap.word.length, position + 1) * TOKENS_MAX_SIBLINGS;
	}
}

const StageOps stage_keywords = { .state_size = sizeof(Keywords), .share = 0.15, .wants = wants, .run = run };
