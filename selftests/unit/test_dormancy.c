/* What a large corpus forgets of the test cases that are seldom picked, and that it loses none of their bytes. */
#include "rig.h"

#define LARGE_CORPUS 6000
#define SMALL_CORPUS 300

/* Enough for the sweep to go through the corpus after the test cases have been neglected. */
#define ROUNDS 7000

static char *text_of(unsigned index)
{
	return g_strdup_printf("%u%*s", index, (int)(index % 600), ".");
}

static void fuzz_corpus_of(unsigned size)
{
	fake.run_time = 0.005;
	rig.drops_finds = true;
	rig_start(play_letters, ONLY(havoc) | ONLY(keywords) | ONLY(queue));
	for (unsigned i = 0; i < size; i++) {
		g_autofree char *text = text_of(i);

		rig_seed_text(text);
	}
	rig_rounds(ROUNDS);
}

START_TEST(neglected_test_cases_give_up_their_memory_and_keep_their_bytes)
{
	unsigned dormant = 0, packed = 0;

	fuzz_corpus_of(LARGE_CORPUS);
	for (unsigned i = 0; i < LARGE_CORPUS; i++) {
		const Testcase *testcase = corpus_get(rig.fuzzer->corpus, i);
		g_autoptr(GBytes) input = testcase_input(testcase);
		g_autofree char *text = text_of(i);

		ck_assert(input_equal(input_of(input), input_of_text(text)));
		ck_assert_uint_eq(testcase_length(testcase), strlen(text));
		ck_assert(!testcase->is_dormant || (!testcase->attempts && !testcase_is_favoured(testcase)));
		dormant += testcase->is_dormant;
		packed += !testcase->input;
	}
	ck_assert_uint_gt(packed, 0);
	ck_assert_uint_gt(dormant, packed);
}
END_TEST

START_TEST(a_pick_wakes_a_dormant_test_case)
{
	unsigned woken = 0;

	fuzz_corpus_of(LARGE_CORPUS);

	g_autoptr(GHashTable) packed = g_hash_table_new(NULL, NULL);
	for (unsigned i = 0; i < LARGE_CORPUS; i++)
		if (!corpus_get(rig.fuzzer->corpus, i)->input)
			g_hash_table_add(packed, corpus_get(rig.fuzzer->corpus, i));
	for (unsigned i = 0; i < ROUNDS && !woken; i++) {
		Testcase *picked = fuzzer_round(rig.fuzzer);
		g_autofree char *text = text_of(picked->index);

		ck_assert(input_equal(input_of(picked->input), input_of_text(text)));
		woken += g_hash_table_contains(packed, picked);
		rig_take_finds(false, true);
	}
	ck_assert_uint_gt(woken, 0);
}
END_TEST

START_TEST(a_small_corpus_stays_awake)
{
	fuzz_corpus_of(SMALL_CORPUS);
	for (unsigned i = 0; i < SMALL_CORPUS; i++)
		ck_assert(!corpus_get(rig.fuzzer->corpus, i)->is_dormant);
}
END_TEST

void add_tests(TCase *tests)
{
	rig_add_fixtures(tests);
	tcase_add_test(tests, neglected_test_cases_give_up_their_memory_and_keep_their_bytes);
	tcase_add_test(tests, a_pick_wakes_a_dormant_test_case);
	tcase_add_test(tests, a_small_corpus_stays_awake);
}
