#include "fuzzer/triage/minimise.h"
#include "rng.h"
#include "unit.h"

#include <math.h>

static bool holds_letters_in_order(Input input, void *letters)
{
	const char *next = letters;

	for (size_t i = 0; i < input.length && *next; i++)
		next += input.bytes[i] == (uint8_t)*next;
	return !*next;
}

/* A byte of header, then records of three bytes, one of which is "key". */
static bool holds_record(Input input, G_GNUC_UNUSED void *context)
{
	for (size_t i = 1; input.length % 3 == 1 && i < input.length; i += 3)
		if (memcmp(input.bytes + i, "key", 3) == 0)
			return input.bytes[0] == '#';
	return false;
}

static void assert_becomes(const char *text, InputTest test, void *context, double deadline, const char *expected)
{
	g_autoptr(GBytes) result = minimise(input_of_text(text), test, context, deadline);
	g_autofree char *found = g_strndup((const char *)input_of(result).bytes, input_of(result).length);

	ck_assert_str_eq(found, expected);
}

START_TEST(only_the_bytes_that_matter_are_left)
{
	char letters[] = "CRASH";
	Rng rng = { _i };
	g_autoptr(GString) text = g_string_new(letters);

	for (size_t count = rng_size(&rng, 5000); count > 0; count--)
		g_string_insert_c(text, (gssize)rng_below(&rng, text->len + 1), (char)('a' + rng_below(&rng, 26)));
	assert_becomes(text->str, holds_letters_in_order, letters, INFINITY, letters);
}
END_TEST

START_TEST(whole_records_are_cut_where_no_single_byte_can_be)
{
	assert_becomes("#onetwokeysixten", holds_record, NULL, INFINITY, "#key");
}
END_TEST

START_TEST(nothing_may_be_left)
{
	assert_becomes("anything", holds_letters_in_order, (char[]){ "" }, INFINITY, "");
	assert_becomes("", holds_letters_in_order, (char[]){ "" }, INFINITY, "");
}
END_TEST

START_TEST(past_the_deadline_the_input_is_kept_as_it_is)
{
	assert_becomes("#onekey", holds_record, NULL, 0, "#onekey");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, only_the_bytes_that_matter_are_left, 0, 10);
	tcase_add_test(tests, whole_records_are_cut_where_no_single_byte_can_be);
	tcase_add_test(tests, nothing_may_be_left);
	tcase_add_test(tests, past_the_deadline_the_input_is_kept_as_it_is);
}
