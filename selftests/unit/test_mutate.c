/* The mutators, and the lexer that guides those for text. */
#include "fuzzer/mutator/lexer.h"
#include "fuzzer/mutator/mutate.h"
#include "fuzzer/mutator/rename.h"
#include "unit.h"

#include <sys/mman.h>

#define SAMPLE "draw (circle 12.5, -3) \"a b\" {x[0] = <1e9>}\n\tend 0x7f\n"
#define ROUNDS 20000

/* Bytes; a multiple of the page size. */
#define FENCE 65536

static const size_t capacities[] = { 0, 1, 2, 3, 7, 8, 9, 64, 1000, 20000 };

/* Room that has unmapped memory just before it or just after it, so that a stray access crashes. */
static uint8_t *fenced(size_t size, bool at_end)
{
	uint8_t *pages = mmap(NULL, 3 * FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ck_assert_int_eq(mprotect(pages + FENCE, FENCE, PROT_READ | PROT_WRITE), 0);
	return pages + FENCE + (at_end ? FENCE - size : 0);
}

static Input fenced_text(const char *text, bool at_end)
{
	size_t length = strlen(text);

	return (Input){ memcpy(fenced(length, at_end), text, length), length };
}

START_TEST(mutation_stays_within_capacity)
{
	size_t capacity = capacities[_i / 2];
	Draft draft = { fenced(capacity, _i % 2), 0, capacity };
	Input sample = fenced_text(SAMPLE, _i % 2);
	Rng rng = { _i };
	g_autoptr(Tokens) tokens = tokens_new();
	const Extent extents[] = { { 0, 2 }, { 4, 2 }, { 1022, 2 } };
	g_autoptr(GArray) mask = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Extent)), extents, 3);

	tokens_add(tokens, TOKENS_DICTIONARY, input_of_text("a rather long keyword"));
	for (unsigned round = 0; round < ROUNDS && draft.length <= capacity; round++) {
		Mutation mutation = {
			.rng = &rng,
			.tokens = tokens,
			.other = { sample.bytes, rng_one_in(&rng, 4) ? 0 : sample.length },
			.mask = rng_one_in(&rng, 2) ? mask : NULL,
			.is_text = rng_one_in(&rng, 2),
			.grows = rng_one_in(&rng, 4),
		};

		if (rng_one_in(&rng, 16))
			draft_replace(&draft, (Extent){ 0, draft.length },
				      (Input){ sample.bytes, MIN(capacity, sample.length) });
		mutate(&draft, &mutation);
	}
	ck_assert_uint_le(draft.length, capacity);
}
END_TEST

static const struct {
	const char *from, *to;
} edits[] = {
	{ "set 12;", "set 0;" }, { "set 12;", "set nan;" }, { "set 12;", "keyword 12;" },
	{ "f(a, b)", "f()" },	 { "a\nb\n", "a\na\nb\n" }, { "name", "\xf4\x8f\xbf\xbf" },
};

START_TEST(text_is_edited_as_tokens_and_numbers)
{
	uint8_t bytes[64];
	Rng rng = { 1 };
	g_autoptr(Tokens) tokens = tokens_new();
	Input from = input_of_text(edits[_i].from), to = input_of_text(edits[_i].to);

	tokens_add(tokens, TOKENS_NEAR, input_of_text("keyword"));
	for (unsigned round = 0; round < ROUNDS; round++) {
		Draft draft = { memcpy(bytes, from.bytes, from.length), from.length, sizeof(bytes) };

		mutate(&draft, &(Mutation){ .rng = &rng, .tokens = tokens, .other = from, .is_text = true });
		if (draft.length == to.length && memcmp(bytes, to.bytes, to.length) == 0)
			return;
	}
	ck_abort_msg("never made \"%s\"", edits[_i].to);
}
END_TEST

static const struct {
	Extent (*find)(Input text, size_t position);
	const char *text;
	size_t position;
	const char *found;
} searches[] = {
	{ lexer_token, "a my_word2+", 4, "my_word2" },
	{ lexer_token, "a \t b", 2, " \t " },
	{ lexer_token, "a++b", 1, "+" },
	{ lexer_line, "one\ntwo\nthree", 5, "two\n" },
	{ lexer_line, "one\ntwo", 3, "one\n" },
	{ lexer_line, "one\ntwo", 6, "two" },
	{ lexer_next_word, "first, 12", 6, "first" },
	{ lexer_next_word, "1 + 2", 0, "" },
	{ lexer_next_number, "x = -1.5;", 0, "-1.5" },
	{ lexer_next_number, "none", 3, "" },
	{ lexer_next_group, "f(a(b)c) d", 0, "(a(b)c)" },
	{ lexer_next_group, "say \"a (b\" c", 0, "\"a (b\"" },
	{ lexer_next_group, "<a> {b}", 3, "{b}" },
	{ lexer_next_group, "open [", 0, "" },
};

START_TEST(the_lexer_finds_what_is_around_a_position)
{
	Input text = fenced_text(searches[_i].text, true);
	Input part = input_part(text, searches[_i].find(text, searches[_i].position));
	g_autofree char *found = g_strndup((const char *)part.bytes, part.length);

	ck_assert_str_eq(found, searches[_i].found);
}
END_TEST

START_TEST(text_is_told_from_binary)
{
	ck_assert(input_is_text(input_of_text(SAMPLE)));
	ck_assert(!input_is_text(input_of_text("\x89PNG\r\n\x1a\n")));
}
END_TEST

START_TEST(every_byte_of_a_mask_is_picked_and_no_other)
{
	const Extent extents[] = { { 0, 2 }, { 126, 2 }, { 128, 1 }, { 700, 5 }, { 1022, 2 } };
	g_autoptr(GArray) mask = g_array_new(FALSE, FALSE, sizeof(Extent));
	bool is_expected[1024] = { false }, was_picked[1024] = { false };
	const Draft draft = { NULL, sizeof(was_picked), sizeof(was_picked) };
	Mutation mutation = { .rng = &(Rng){ 1 }, .mask = mask };

	/* An empty mask stands for any byte. */
	ck_assert_uint_lt(mutation_position(&draft, &mutation), draft.length);
	g_array_append_vals(mask, extents, G_N_ELEMENTS(extents));
	for (size_t i = 0; i < G_N_ELEMENTS(extents); i++)
		memset(is_expected + extents[i].start, true, extents[i].length);
	for (unsigned i = 0; i < 1000; i++)
		was_picked[mutation_position(&draft, &mutation)] = true;
	ck_assert_mem_eq(was_picked, is_expected, sizeof(was_picked));
}
END_TEST

START_TEST(a_name_changes_wherever_it_is_a_whole_word)
{
	char text[64] = "<a ab='a'>ba a</a>";
	Draft draft = { (uint8_t *)text, strlen(text), sizeof(text) - 1 };

	ck_assert_uint_eq(draft_rename(&draft, (Extent){ 1, 1 }, input_of_text("a_a")), 4);
	ck_assert_str_eq(text, "<a_a ab='a_a'>ba a_a</a_a>");
}
END_TEST

START_TEST(counts_follow_the_lines_that_are_deleted)
{
	const Input hunk = input_of_text("@ 3,3\nx\ny\nz\n"), shorter = input_of_text("@ 1,1\nx\n");
	g_autoptr(Tokens) tokens = tokens_new();
	Mutation mutation = { .rng = &(Rng){ 1 }, .tokens = tokens, .other = input_of_text(""), .is_text = true };
	unsigned made = 0;

	for (unsigned round = 0; round < ROUNDS; round++) {
		uint8_t bytes[64];
		Draft draft = { memcpy(bytes, hunk.bytes, hunk.length), hunk.length, sizeof(bytes) };

		mutate(&draft, &mutation);
		made += input_equal(draft_input(&draft), shorter);
	}
	ck_assert_uint_ge(made, 3);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_name_changes_wherever_it_is_a_whole_word);
	tcase_add_test(tests, counts_follow_the_lines_that_are_deleted);
	tcase_add_test(tests, every_byte_of_a_mask_is_picked_and_no_other);
	tcase_add_loop_test(tests, mutation_stays_within_capacity, 0, 2 * G_N_ELEMENTS(capacities));
	tcase_add_loop_test(tests, text_is_edited_as_tokens_and_numbers, 0, G_N_ELEMENTS(edits));
	tcase_add_loop_test(tests, the_lexer_finds_what_is_around_a_position, 0, G_N_ELEMENTS(searches));
	tcase_add_test(tests, text_is_told_from_binary);
}
