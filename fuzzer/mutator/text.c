/* Mutators that see an input as words, numbers, lines and bracketed groups. */
#include "lexer.h"
#include "mutate.h"
#include "rename.h"

#include <inttypes.h>
#include <stdio.h>

/* Bytes for any 64-bit number in decimal. */
#define NUMBER_SIZE 24

/* Lines before an edit in which a count of lines is looked for. */
#define COUNT_REACH 16

static const char *const special_numbers[] = {
	"0",
	"1",
	"2",
	"-1",
	"-0",
	"0.5",
	"127",
	"128",
	"255",
	"256",
	"1000",
	"32767",
	"32768",
	"65535",
	"65536",
	"2147483647",
	"2147483648",
	"-2147483648",
	"4294967295",
	"4294967296",
	"9223372036854775807",
	"-9223372036854775808",
	"18446744073709551615",
	"1e9",
	"1e308",
	"-1e308",
	"1e-308",
	"1e999",
	"nan",
	"-nan",
	"inf",
	"-inf",
};

static const char *const empty_values[] = { "[]", "{}", "()", "\"\"", "''", "[[]]", "[0]", "null", "" };
static const char *const brackets[] = { "[]", "{}", "()", "\"\"", "<>" };

typedef Extent Finder(Input text, size_t position);

static Extent pick(const Draft *draft, const Mutation *mutation, Finder *find)
{
	return find(draft_input(draft), mutation_position(draft, mutation));
}

/* From this input or the other. */
static Input borrow(const Draft *draft, const Mutation *mutation, Finder *find)
{
	Input source = mutation->other.length && rng_one_in(mutation->rng, 2) ? mutation->other : draft_input(draft);

	return input_part(source, find(source, rng_below(mutation->rng, source.length)));
}

static Extent pick_tokens(Input text, size_t position, Rng *rng)
{
	return lexer_tokens(text, position, rng_size(rng, 16));
}

/* A gap between two tokens. */
static Extent pick_gap(const Draft *draft, const Mutation *mutation)
{
	Extent token = pick(draft, mutation, lexer_token);

	return (Extent){ token.start + (rng_one_in(mutation->rng, 2) ? token.length : 0), 0 };
}

static Extent pick_value(const Draft *draft, const Mutation *mutation)
{
	static Finder *const finders[] = { lexer_next_word, lexer_next_number, lexer_next_group };

	return pick(draft, mutation, RNG_PICK(mutation->rng, finders));
}

static Extent inside(Extent group)
{
	return group.length ? (Extent){ group.start + 1, group.length - 2 } : group;
}

static Input pick_token(const Mutation *mutation)
{
	return tokens_pick(mutation->tokens, mutation->rng, true);
}

static void set_special_number(Draft *draft, const Mutation *mutation)
{
	draft_replace(draft, pick(draft, mutation, lexer_next_number),
		      input_of_text(RNG_PICK(mutation->rng, special_numbers)));
}

static int64_t number_in(const Draft *draft, Extent number)
{
	char text[NUMBER_SIZE] = { 0 };

	memcpy(text, draft->bytes + number.start, MIN(number.length, sizeof(text) - 1));
	return g_ascii_strtoll(text, NULL, 10);
}

static void put_number(Draft *draft, Extent number, int64_t value)
{
	char text[NUMBER_SIZE];

	snprintf(text, sizeof(text), "%" PRId64, value);
	draft_replace(draft, number, input_of_text(text));
}

static void change_number(Draft *draft, const Mutation *mutation)
{
	Rng *rng = mutation->rng;
	Extent number = pick(draft, mutation, lexer_next_number);
	uint64_t value = number_in(draft, number), step = rng_size(rng, 16);
	const uint64_t changes[] = { value + step, value - step,	  -value, value << step, value / 2,
				     step - 1,	   rng_size(rng, 1 << 20) };

	put_number(draft, number, (int64_t)RNG_PICK(rng, changes));
}

static void replace_word(Draft *draft, const Mutation *mutation)
{
	mutation_paste(draft, pick(draft, mutation, lexer_next_word),
		       rng_one_in(mutation->rng, 4) ? borrow(draft, mutation, lexer_next_word) : pick_token(mutation));
}

static void rename_word(Draft *draft, const Mutation *mutation)
{
	draft_rename(draft, pick(draft, mutation, lexer_next_word), pick_token(mutation));
}

static void swap_keyword(Draft *draft, const Mutation *mutation)
{
	Extent word = pick(draft, mutation, lexer_next_word);
	const GPtrArray *siblings = tokens_siblings(mutation->tokens, input_part(draft_input(draft), word));

	draft_replace(draft, word,
		      siblings ? input_of(siblings->pdata[rng_below(mutation->rng, siblings->len)])
			       : pick_token(mutation));
}

static void replace_value(Draft *draft, const Mutation *mutation)
{
	Rng *rng = mutation->rng;
	const Input values[] = { input_of_text(RNG_PICK(rng, empty_values)), pick_token(mutation),
				 borrow(draft, mutation, lexer_next_group),
				 input_of_text(RNG_PICK(rng, special_numbers)) };

	mutation_paste(draft, pick_value(draft, mutation), RNG_PICK(rng, values));
}

static void replace_inside(Draft *draft, const Mutation *mutation)
{
	const Input values[] = { input_of_text(""), pick_token(mutation), borrow(draft, mutation, lexer_next_word),
				 borrow(draft, mutation, lexer_next_group) };

	mutation_paste(draft, inside(pick(draft, mutation, lexer_next_group)), RNG_PICK(mutation->rng, values));
}

/* Alone, or with a separator from the input before or after it. */
static void insert_word(Draft *draft, const Mutation *mutation)
{
	Extent gap = pick_gap(draft, mutation);
	Input token = pick_token(mutation);
	uint8_t mark = draft->bytes[rng_below(mutation->rng, draft->length)];

	if (!draft_replace(draft, gap, token) || rng_one_in(mutation->rng, 3))
		return;
	gap.start += rng_one_in(mutation->rng, 2) ? token.length : 0;
	draft_replace(draft, gap, g_ascii_isalnum(mark) ? input_of_text(" ") : (Input){ &mark, 1 });
}

static void delete_tokens(Draft *draft, const Mutation *mutation)
{
	draft_resize(draft, pick_tokens(draft_input(draft), mutation_position(draft, mutation), mutation->rng), 0);
}

static void paste_tokens(Draft *draft, const Mutation *mutation)
{
	Rng *rng = mutation->rng;
	Input source = mutation->other.length && rng_one_in(rng, 2) ? mutation->other : draft_input(draft);
	Extent place = rng_one_in(rng, 2) ? pick_gap(draft, mutation)
					  : pick_tokens(draft_input(draft), mutation_position(draft, mutation), rng);

	mutation_paste(draft, place, input_part(source, pick_tokens(source, rng_below(rng, source.length), rng)));
}

/* A copy of a group keeps the format's syntax, and other words in it give it another meaning. */
static void paste_reworded_group(Draft *draft, const Mutation *mutation)
{
	uint8_t bytes[256];
	Draft copy = { bytes, 0, sizeof(bytes) };

	if (!draft_replace(&copy, (Extent){ 0, 0 }, borrow(draft, mutation, lexer_next_group)) || !copy.length)
		return;
	for (size_t words = rng_below(mutation->rng, 4); words > 0; words--)
		draft_replace(&copy, lexer_next_word(draft_input(&copy), rng_below(mutation->rng, copy.length)),
			      pick_token(mutation));
	draft_replace(draft, pick_gap(draft, mutation), draft_input(&copy));
}

static void wrap_value(Draft *draft, const Mutation *mutation)
{
	const uint8_t *pair = (const uint8_t *)RNG_PICK(mutation->rng, brackets);
	Extent value = pick_value(draft, mutation);

	if (draft_replace(draft, (Extent){ value.start + value.length, 0 }, (Input){ pair + 1, 1 }))
		draft_replace(draft, (Extent){ value.start, 0 }, (Input){ pair, 1 });
}

static void change_line(Draft *draft, const Mutation *mutation)
{
	Extent line = pick(draft, mutation, lexer_line);

	if (rng_one_in(mutation->rng, 3))
		draft_resize(draft, line, 0);
	else
		mutation_paste(draft, (Extent){ line.start, rng_one_in(mutation->rng, 2) ? line.length : 0 },
			       borrow(draft, mutation, lexer_line));
}

/* Adds `change` to the numbers of a line that could count `counted` lines or more: to all, or to some of them. */
static bool follow_counts(Draft *draft, Extent line, int64_t counted, int64_t change, Rng *rng)
{
	const bool changes_all = rng_one_in(rng, 2);
	bool has_count = false;

	for (size_t end = line.start + line.length; end > line.start;) {
		Extent token = lexer_token(draft_input(draft), end - 1);
		int64_t value = g_ascii_isdigit(draft->bytes[token.start]) ? number_in(draft, token) : 0;

		end = token.start;
		if (value < counted || value > COUNT_REACH * counted)
			continue;
		has_count = true;
		if (changes_all || rng_one_in(rng, 2))
			put_number(draft, token, value + change);
	}
	return has_count;
}

/* Deletes or doubles a few lines, and changes the counts in the nearest line before them that has any. */
static void change_counted_lines(Draft *draft, const Mutation *mutation)
{
	const int64_t wanted = (int64_t)rng_size(mutation->rng, 8);
	Extent lines = pick(draft, mutation, lexer_line);
	int64_t count = 1;

	for (; count < wanted && lines.start + lines.length < draft->length; count++)
		lines.length += lexer_line(draft_input(draft), lines.start + lines.length).length;
	lines.length = MIN(lines.length, draft->length - lines.start);

	const bool deletes = !rng_one_in(mutation->rng, 3);
	if (deletes)
		draft_resize(draft, lines, 0);
	else
		draft_repeat(draft, lines, 1);
	for (size_t end = lines.start, back = 0; end > 0 && back < COUNT_REACH; back++) {
		Extent line = lexer_line(draft_input(draft), end - 1);

		line.length = end - line.start;
		if (follow_counts(draft, line, count + (int64_t)back / 2, deletes ? -count : count, mutation->rng))
			return;
		end = line.start;
	}
}

static size_t pick_repeats(const Draft *draft, const Mutation *mutation)
{
	return rng_size(mutation->rng, mutation->grows ? draft->capacity : 32);
}

static void repeat_tokens(Draft *draft, const Mutation *mutation)
{
	draft_repeat(draft, pick_tokens(draft_input(draft), mutation_position(draft, mutation), mutation->rng),
		     pick_repeats(draft, mutation));
}

/* Repeats what leads into a value and what leads out of it equally often: [[[x]]]. */
static void nest(Draft *draft, const Mutation *mutation)
{
	Extent outer = pick(draft, mutation, lexer_next_group);

	if (!outer.length)
		return;

	Extent inner = inside(outer);
	if (inner.length && rng_one_in(mutation->rng, 2)) {
		Extent part =
			lexer_next_group(input_part(draft_input(draft), inner), rng_below(mutation->rng, inner.length));

		inner = (Extent){ inner.start + part.start, part.length };
	}

	size_t end = inner.start + inner.length,
	       fitting = (draft->capacity - draft->length) / (outer.length - inner.length);
	size_t wanted = pick_repeats(draft, mutation), times = MIN(wanted, fitting);
	draft_repeat(draft, (Extent){ end, outer.start + outer.length - end }, times);
	draft_repeat(draft, (Extent){ outer.start, inner.start - outer.start }, times);
}

static void repeat_record(Draft *draft, const Mutation *mutation)
{
	size_t start = mutation_position(draft, mutation);

	draft_repeat(draft, (Extent){ start, rng_size(mutation->rng, draft->length - start) },
		     pick_repeats(draft, mutation));
}

const Mutator text_mutators[] = {
	{ set_special_number, 5 },
	{ change_number, 5 },
	{ replace_word, 5 },
	{ swap_keyword, 3 },
	{ replace_value, 4 },
	{ replace_inside, 3 },
	{ insert_word, 5 },
	{ delete_tokens, 3 },
	{ paste_tokens, 5 },
	{ wrap_value, 1 },
	{ change_line, 2 },
	{ paste_reworded_group, 4 },
	{ repeat_tokens, 1 },
	{ nest, 1 },
	{ change_counted_lines, 2 },
	{ rename_word, 2 },
	{ 0 },
};

const Mutator growing_mutators[] = { { repeat_tokens, 2 }, { repeat_record, 2 }, { nest, 1 }, { 0 } };
