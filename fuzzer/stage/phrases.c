/*
 * Composes the program's words into the phrases that most languages share, such as calls and assignments, and joins
 * texts that each get part of the way. A word alone often runs no new code, so havoc does not get there step by step.
 */
#include "fuzzer/mutator/lexer.h"
#include "fuzzer/mutator/mutate.h"
#include "random_mutant.h"

/* Bytes. */
#define LONGEST_PHRASE 256

/* Draws for a token that is a word. */
#define WORD_DRAWS 8

/* Mutants of one test case. */
#define MUTANTS 50000

typedef struct {
	unsigned mutants;
} Phrases;

/* W stands for a word, F for the phrase's first word again, and V for a value. */
static const char *const shapes[] = { "W(V)",	  "W(V)",
				      "W(V,V)",	  "W(V;V)",
				      "W.W(V)",	  "W.W(V)",
				      "W:W(V)",	  "W.W",
				      "W[V]",	  "W=V",
				      "W W=V",	  "W V",
				      "W W",	  "W: V",
				      "\"W\":V",  "\"W\":V",
				      "W=\"W\"",  "<W>",
				      "<W/>",	  "<W W=\"W\"/>",
				      "<W>V</F>", "<W W=\"W\"> </F>" };
static const char *const values[] = { "",    "0",  "1",	   "-1", "1.5", "\"\"", "\"a\"", "'a'",	 "[]",
				      "[1]", "{}", "[{}]", "W",	 "W",	"W",	"\"W\"", "\"W\"" };
static const char *const separators[] = { "", " ", "\n", ";", ",", "|" };

static bool wants(G_GNUC_UNUSED const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round,
		  const void *state)
{
	return round->testcase->is_text && g_bytes_get_size(round->testcase->input) &&
	       ((const Phrases *)state)->mutants < MUTANTS;
}

static Input any_word(Fuzzer *fuzzer, Input input)
{
	Rng *rng = &fuzzer->rng;
	const GPtrArray *hinted = tokens_hinted(fuzzer->tokens);

	if (hinted->len && rng_one_in(rng, 3))
		return input_of(hinted->pdata[rng_below(rng, hinted->len)]);
	for (unsigned draws = rng_one_in(rng, 6) ? 0 : WORD_DRAWS; draws > 0; draws--) {
		Input token = tokens_pick(fuzzer->tokens, rng, true);

		if (token.length > 1 && lexer_token(token, 0).length == token.length)
			return token;
	}
	return input_part(input, lexer_next_word(input, rng_below(rng, input.length)));
}

static void append_shape(Fuzzer *fuzzer, Input input, const char *shape, Draft *phrase)
{
	Rng *rng = &fuzzer->rng;
	const Input first = any_word(fuzzer, input);

	for (const char *part = shape; *part; part++) {
		if (*part == 'F' || part == strchr(shape, 'W'))
			draft_append(phrase, first);
		else if (*part == 'W')
			draft_append(phrase, any_word(fuzzer, input));
		else if (*part != 'V')
			draft_append(phrase, (Input){ (const uint8_t *)part, 1 });
		else if (rng_one_in(rng, 5))
			draft_append(phrase, input_part(input, lexer_next_group(input, rng_below(rng, input.length))));
		else
			append_shape(fuzzer, input, RNG_PICK(rng, values), phrase);
	}
}

/* In place of the whole input or of one word, or between two tokens with a separator on one side or both. */
static void put_phrase(Fuzzer *fuzzer, Input input, Draft *draft)
{
	Rng *rng = &fuzzer->rng;
	const size_t position = rng_below(rng, input.length);
	const Extent group = lexer_next_group(input, position);
	const Extent places[] = { { 0, input.length },
				  { input.length, 0 },
				  lexer_next_word(input, position),
				  { lexer_line(input, position).start, 0 },
				  { lexer_token(input, position).start, 0 },
				  { group.start + (group.length > 0), 0 },
				  { group.start + group.length, 0 } };
	const Extent place = RNG_PICK(rng, places);
	const Input separator = input_of_text(place.length ? "" : RNG_PICK(rng, separators));
	uint8_t bytes[LONGEST_PHRASE];
	Draft phrase = { bytes, 0, sizeof(bytes) };
	const size_t bare_side = rng_below(rng, 3);

	if (place.start && bare_side != 1)
		draft_append(&phrase, separator);
	append_shape(fuzzer, input, RNG_PICK(rng, shapes), &phrase);
	if (place.start < input.length && bare_side != 2)
		draft_append(&phrase, separator);
	draft_replace(draft, place, draft_input(&phrase));
}

/* All of another text, or its lines from one on, after this one or before one of its lines. */
static void join(Rng *rng, Input input, Input other, Draft *draft)
{
	const size_t from = rng_one_in(rng, 2) ? 0 : lexer_line(other, rng_below(rng, other.length)).start;
	const size_t place = rng_one_in(rng, 2) ? input.length : lexer_line(input, rng_below(rng, input.length)).start;

	if (draft_replace(draft, (Extent){ place, 0 }, (Input){ other.bytes + from, other.length - from }) &&
	    place == input.length && input.bytes[place - 1] != '\n')
		draft_replace(draft, (Extent){ place, 0 }, input_of_text(RNG_PICK(rng, separators)));
}

static void run(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	Phrases *phrases = state;
	const Input input = input_of(round->testcase->input);

	for (; fuzzer_has_budget(fuzzer); phrases->mutants++) {
		const Input other = random_other_input(fuzzer);
		const bool joins = other.length && other.length <= fuzzer->usual_length && rng_one_in(&fuzzer->rng, 4);
		const size_t room = input.length + (joins ? other.length + 1 : LONGEST_PHRASE);
		Draft draft = runner_draft(fuzzer->runner, input, MIN(room, fuzzer->max_length));

		if (joins)
			join(&fuzzer->rng, input, other, &draft);
		else
			put_phrase(fuzzer, input, &draft);
		runner_submit(fuzzer->runner, &draft);
	}
}

const StageOps stage_phrases = { .common = { .starts_late = true },
				 .state_size = sizeof(Phrases),
				 .is_random = true,
				 .share = 0.1,
				 .wants = wants,
				 .run = run };
