/* The fuzzing harnesses as property tests: each checks its reader's contract, whatever the input. */
#include "selftests/fuzz/parsers.h"
#include "sites.h"
#include "unit.h"

#include <elf.h>

/* For each parser. */
#define MUTANTS 150

static GPtrArray *samples_of(const Parser *parser)
{
	GPtrArray *samples = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	parser->add_samples(samples);
	return samples;
}

static bool parse(const Parser *parser, GBytes *input)
{
	return parser->parse(g_bytes_get_data(input, NULL), g_bytes_get_size(input));
}

START_TEST(each_sample_is_accepted)
{
	g_autoptr(GPtrArray) samples = samples_of(parsers[_i]);

	for (unsigned i = 0; i < samples->len; i++)
		ck_assert_msg(parse(parsers[_i], samples->pdata[i]), "%s refuses sample %u", parsers[_i]->name, i);
}
END_TEST

/* Bytes changed, or a piece dropped or doubled. */
static GBytes *damage(Rng *rng, GBytes *sample)
{
	size_t size;
	const char *data = g_bytes_get_data(sample, &size);
	char *json = rng_one_in(rng, 4) ? NULL : mutate_json(rng, data, size);

	if (json)
		return g_bytes_new_take(json, strlen(json));

	GString *text = g_string_new_len(data, (gssize)size);
	for (size_t edits = rng_size(rng, 8); edits > 0 && text->len > 0; edits--) {
		size_t at = rng_below(rng, text->len), length = rng_size(rng, text->len - at);

		if (rng_one_in(rng, 2))
			text->str[at] = (char)(rng_one_in(rng, 2) ? rng_next(rng) : text->str[at] + 1U);
		else if (rng_one_in(rng, 2))
			g_string_erase(text, (gssize)at, (gssize)length);
		else
			g_string_insert_len(text, (gssize)at, text->str + at, (gssize)length);
	}
	return g_string_free_to_bytes(text);
}

START_TEST(damaged_samples_are_read_or_refused_with_a_message)
{
	g_autoptr(GPtrArray) samples = samples_of(parsers[_i]);
	Rng rng = { _i };
	unsigned accepted = 0;

	for (unsigned i = 0; i < MUTANTS; i++) {
		g_autoptr(GBytes) mutant = damage(&rng, samples->pdata[i % samples->len]);

		accepted += parse(parsers[_i], mutant);
	}
	/* Or the mutants would test only one way through the reader. */
	ck_assert_uint_gt(accepted, 0);
	ck_assert_uint_lt(accepted, MUTANTS);
}
END_TEST

#define RESULT(members) \
	"{\"format\": 1, \"targets\": [{\"id\": \"first-abee\", \"verdict\": \"reached\", " members "}]}"
#define STATE(members) "{\"entries\": {}, \"imported\": {}, " members "}"

static const struct {
	const Parser *parser;
	const char *input;
	bool is_accepted;
} oddities[] = {
	{ &parser_state, RESULT("\"hits\": 1"), true },
	{ &parser_state, RESULT("\"hits\": 1e308"), false },
	{ &parser_state, RESULT("\"hits\": -1"), false },
	{ &parser_state, RESULT("\"furthest_frame\": {\"line\": 4294967296}"), false },
	{ &parser_state, STATE("\"format\": 1"), true },
	{ &parser_state, STATE("\"format\": 0"), false },
	{ &parser_state, STATE("\"format\": 2"), false },
	{ &parser_state, STATE("\"format\": \"1\""), false },
	{ &parser_state, STATE("\"format\": 1, \"usual_length\": 1e30"), false },
	{ &parser_diff, "+++ \"a.c\\\"\n@@ -0,0 +1 @@\n+a\n", false },
};

START_TEST(odd_values_are_not_misread)
{
	ck_assert(oddities[_i].parser->parse((const uint8_t *)oddities[_i].input, strlen(oddities[_i].input)) ==
		  oddities[_i].is_accepted);
}
END_TEST

/* The first sample of a site table is its records. */
START_TEST(a_hook_whose_stub_is_elsewhere_is_refused)
{
	g_autoptr(GPtrArray) samples = samples_of(&parser_sites);
	size_t size;
	Site *sites = (Site *)g_bytes_get_data(samples->pdata[0], &size), *hook = sites;

	while (!hook->stub)
		hook++;
	hook->stub = _i ? sites->address : 1;
	ck_assert(!parse(&parser_sites, samples->pdata[0]));
}
END_TEST

/* The last sample of a site table ends in the section headers. */
START_TEST(a_section_that_ends_outside_the_file_is_refused)
{
	g_autoptr(GPtrArray) samples = samples_of(&parser_sites);
	GBytes *sample = samples->pdata[samples->len - 1];
	char *at = (char *)g_bytes_get_data(sample, NULL) + g_bytes_get_size(sample);
	Elf64_Shdr section = { 0 };

	while (!(section.sh_flags & SHF_EXECINSTR))
		memcpy(&section, at -= sizeof(section), sizeof(section));
	section.sh_size = 1UL << 60;
	memcpy(at, &section, sizeof(section));
	ck_assert(!parse(&parser_sites, sample));
}
END_TEST

void add_tests(TCase *tests)
{
	int count = (int)g_strv_length((char **)parsers);

	parsers_prepare();
	tcase_add_loop_test(tests, each_sample_is_accepted, 0, count);
	tcase_add_loop_test(tests, damaged_samples_are_read_or_refused_with_a_message, 0, count);
	tcase_add_loop_test(tests, odd_values_are_not_misread, 0, G_N_ELEMENTS(oddities));
	tcase_add_loop_test(tests, a_hook_whose_stub_is_elsewhere_is_refused, 0, 2);
	tcase_add_test(tests, a_section_that_ends_outside_the_file_is_refused);
}
