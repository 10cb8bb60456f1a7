/*
 * Repeats a unit of a text with a counter in its names. The copies either all differ, as in a table of constants, or
 * form a chain in which each names the next.
 */
#include "fuzzer/core/fuzzer.h"
#include "fuzzer/mutator/lexer.h"

/* Trials for one test case, and for one that holds a maximum which a longer input can raise. */
#define TRIALS 192
#define GROWING_TRIALS 2048

/* Copies in a trial: enough to pass a limit of one byte, and to tell whether they raise a maximum. */
#define MOST_TRIAL_COPIES 320

/* Bytes of the longest unit. */
#define LONGEST_UNIT 128

/* Words that are drawn to find one that uses a definition. */
#define DEFINITION_DRAWS 8

/* What the copies are multiplied by, for as long as that raises a maximum. */
#define GROWTH_FACTOR 6

typedef struct {
	unsigned trials;
} Numbering;

/* Copy N has name N in the place of `own`, and name N + 1 in that of `next`. All are extents of the input. */
typedef struct {
	Extent unit, own;
	Extent next;	      /* empty unless the copies form a chain */
	Extent before, after; /* what stands around the next name, to make a use of it */
	bool goes_backward;
} Pattern;

static bool wants(G_GNUC_UNUSED const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round,
		  const void *state)
{
	const Testcase *testcase = round->testcase;

	bool matters = testcase->reaches_goal || testcase->maxima_held || testcase->is_seed;

	return testcase->is_text && g_bytes_get_size(testcase->input) && matters &&
	       ((const Numbering *)state)->trials < (testcase->growth_held ? GROWING_TRIALS : TRIALS);
}

static Extent any_word(Rng *rng, Input input, Extent unit)
{
	Input text = input_part(input, unit);
	size_t position = rng_below(rng, unit.length);
	Extent word = rng_one_in(rng, 4) ? lexer_next_number(text, position) : lexer_next_word(text, position);

	return (Extent){ unit.start + word.start, word.length };
}

/* Where a word first stands in the input as a whole. */
static Extent first_mention(Input input, Extent word)
{
	for (size_t from = 0;;) {
		const uint8_t *found =
			memmem(input.bytes + from, input.length - from, input.bytes + word.start, word.length);
		const Extent token = lexer_token(input, found - input.bytes);

		if (token.length == word.length || found == input.bytes + word.start)
			return token;
		from = MIN(token.start + token.length, word.start);
	}
}

/*
 * A name that is mentioned again is defined by its first line. If a later word of that line gives way to a use of the
 * next name, with the marks that the known use has around it, then each copy uses the next.
 */
static bool draw_definition(Rng *rng, Input input, Pattern *pattern)
{
	const Extent use = lexer_next_word(input, rng_below(rng, input.length));
	const size_t use_end = use.start + use.length;

	if (!use.length)
		return false;
	pattern->own = first_mention(input, use);
	pattern->unit = lexer_line(input, pattern->own.start);

	const size_t own_end = pattern->own.start + pattern->own.length,
		     end = pattern->unit.start + pattern->unit.length;
	if (use.start < end || own_end >= end)
		return false;
	pattern->next = any_word(rng, input, (Extent){ own_end, end - own_end });
	pattern->before = (Extent){ use.start - 1, g_ascii_ispunct(input.bytes[use.start - 1]) && !rng_one_in(rng, 4) };
	pattern->after = (Extent){ use_end, 0 };
	for (size_t marks = RNG_PICK(rng, ((size_t[]){ 0, 1, 1, 2 })); marks > 0; marks--)
		pattern->after.length += use_end + pattern->after.length < input.length &&
					 g_ascii_ispunct(input.bytes[use_end + pattern->after.length]);
	return pattern->next.length && pattern->before.length + pattern->after.length;
}

static bool draw_any_unit(Rng *rng, Input input, Pattern *pattern)
{
	const size_t position = rng_below(rng, input.length);
	const Extent units[] = { lexer_line(input, position), lexer_next_group(input, position),
				 lexer_tokens(input, position, 1 + rng_size(rng, 16)) };

	pattern->unit = RNG_PICK(rng, units);
	if (!pattern->unit.length)
		return false;
	pattern->own = any_word(rng, input, pattern->unit);

	Extent next = any_word(rng, input, pattern->unit);
	if (next.start >= pattern->own.start + pattern->own.length || next.start + next.length <= pattern->own.start)
		pattern->next = rng_one_in(rng, 4) ? (Extent){ 0 } : next;
	return pattern->own.length;
}

static bool draw_pattern(Rng *rng, Input input, Pattern *pattern)
{
	const Pattern blank = { .goes_backward = rng_one_in(rng, 2) };

	for (unsigned draws = rng_one_in(rng, 2) ? DEFINITION_DRAWS : 0; draws > 0; draws--) {
		*pattern = blank;
		if (draw_definition(rng, input, pattern) && pattern->unit.length <= LONGEST_UNIT)
			return true;
	}
	*pattern = blank;
	return draw_any_unit(rng, input, pattern) && pattern->unit.length <= LONGEST_UNIT;
}

static void append_part(GString *text, Input input, Extent part)
{
	g_string_append_len(text, (const char *)input.bytes + part.start, (gssize)part.length);
}

/* The chain's two ends keep their old names, so that it stays joined to the rest of the input. */
static void append_name(GString *text, Input input, const Pattern *pattern, size_t number, size_t copies)
{
	static const char digits[] = G_CSET_DIGITS G_CSET_a_2_z;

	const char initial = (char)input.bytes[pattern->own.start];

	if (number == 0 || number == copies) {
		append_part(text, input, number ? pattern->next : pattern->own);
	} else if (!g_ascii_isalpha(initial)) {
		g_string_append_printf(text, "%zu", number);
	} else {
		/* A digit follows the initial, so that no name is a keyword. */
		g_string_append_printf(text, "%c%zu", initial, number % 10);
		for (number /= 10; number; number /= sizeof(digits) - 1)
			g_string_append_c(text, digits[number % (sizeof(digits) - 1)]);
	}
}

static void append_copy(GString *text, Input input, const Pattern *pattern, size_t number, size_t copies)
{
	for (size_t at = pattern->unit.start; at < pattern->unit.start + pattern->unit.length;) {
		const bool is_own = at == pattern->own.start,
			   is_next = pattern->next.length && at == pattern->next.start;
		const bool is_use = is_next && number + 1 < copies;

		if (is_use)
			append_part(text, input, pattern->before);
		if (is_own || is_next)
			append_name(text, input, pattern, number + is_next, copies);
		else
			g_string_append_c(text, (char)input.bytes[at]);
		if (is_use)
			append_part(text, input, pattern->after);
		at += is_own ? pattern->own.length : is_next ? pattern->next.length : 1;
	}
}

/* Runs the input with so many copies in the unit's place, and returns how high that gets the maxima. */
static unsigned growth_with(Fuzzer *fuzzer, Input input, const Pattern *pattern, size_t copies)
{
	const size_t end = pattern->unit.start + pattern->unit.length;
	g_autoptr(GString) text = g_string_new_len((const char *)input.bytes, (gssize)pattern->unit.start);

	for (size_t i = 0; i < copies; i++)
		append_copy(text, input, pattern, pattern->goes_backward ? copies - 1 - i : i, copies);
	append_part(text, input, (Extent){ end, input.length - end });
	runner_try(fuzzer->runner, (Input){ (const uint8_t *)text->str, MIN(text->len, fuzzer->max_length) });
	return maxima_growth(fuzzer->maxima, runner_maps(fuzzer->runner));
}

static size_t fitting_copies(const Fuzzer *fuzzer, Input input, const Pattern *pattern)
{
	const size_t room = fuzzer->max_length - MIN(input.length, fuzzer->max_length);
	g_autoptr(GString) longest = g_string_new(NULL);

	append_copy(longest, input, pattern, room / pattern->unit.length + 1, SIZE_MAX);
	return MAX(room / longest->len, 1);
}

static void run_trial(Fuzzer *fuzzer, Input input, const Pattern *pattern, unsigned growth)
{
	const size_t most = fitting_copies(fuzzer, input, pattern);
	size_t copies = rng_one_in(&fuzzer->rng, 2) ? MOST_TRIAL_COPIES : 1 + rng_size(&fuzzer->rng, MOST_TRIAL_COPIES);
	const double timeout = fuzzer->runner->options.timeout;

	for (;; copies *= GROWTH_FACTOR) {
		unsigned reached = growth_with(fuzzer, input, pattern, MIN(copies, most));

		if (reached <= growth || copies >= most)
			break;
		growth = reached;
		fuzzer_set_timeout(fuzzer, fuzzer->long_timeout);
	}
	fuzzer_set_timeout(fuzzer, timeout);
}

static void run(void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	Numbering *numbering = state;
	const Input input = input_of(round->testcase->input);
	Pattern pattern;

	runner_try(fuzzer->runner, input);

	const unsigned growth = maxima_growth(fuzzer->maxima, runner_maps(fuzzer->runner));
	for (; wants(self, fuzzer, round, state) && fuzzer_has_budget(fuzzer); numbering->trials++)
		if (draw_pattern(&fuzzer->rng, input, &pattern))
			run_trial(fuzzer, input, &pattern, growth);
}

const StageOps stage_numbering = {
	.common = { .starts_late = true }, .state_size = sizeof(Numbering), .share = 0.08, .wants = wants, .run = run
};
