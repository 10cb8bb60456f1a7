/* What each stage gets past by itself, and what it leaves alone. */
#include "fuzzer/structure/lengths.h"
#include "rig.h"

#define MAGIC 0x8badf00dU
#define OTHER_MAGIC 0xfee1deadU

/* Enough for what a random stage finds by changing one byte. */
#define MANY_ROUNDS 2000

static const Input binary_seed = { (const uint8_t *)"\x81\x92\xa3\xb4\xc5\xd6\xe7\xf8\x89\x9a\xab\xbc\xcd\xde\xef\xf0",
				   16 };

static bool starts_with(Input input, const char *text)
{
	return input.length >= strlen(text) && memcmp(input.bytes, text, strlen(text)) == 0;
}

static void play_slow_path(Play *play, Input input)
{
	if (play_if(play, GATE_OUTER, starts_with(input, "#slow#path#")))
		play_spend(play, starts_with(input, "#slow#path#forever") ? INFINITY : 0.07);
}

START_TEST(slow_runs_gives_a_run_on_a_new_path_the_time_to_finish)
{
	bool is_on = _i;

	rig_start(play_slow_path, ONLY(havoc) | (is_on ? ONLY(slow_runs) : 0));
	rig_seed_text("fast");
	ck_assert(rig_times_out("#slow#path#"));
	ck_assert_int_eq(rig_passes_within(GATE_OUTER, MANY_ROUNDS), is_on);
	ck_assert_uint_eq(rig.hangs, 0);
}
END_TEST

START_TEST(slow_runs_saves_a_run_that_never_ends_as_one_hang)
{
	fake.run_time = 0.002;
	rig_start(play_slow_path, ONLY(havoc) | ONLY(slow_runs));
	rig_seed_text("fast");
	ck_assert(rig_times_out("#slow#path#forever"));
	for (unsigned i = 0; i < RIG_PATIENCE && !rig.hangs; i++)
		rig_rounds(1);

	uint64_t tries = rig.fuzzer->counts[TECHNIQUE_slow_runs].executions;
	rig_rounds(MANY_ROUNDS);
	ck_assert_uint_eq(rig.hangs, 1);
	ck_assert_uint_eq(rig.fuzzer->counts[TECHNIQUE_slow_runs].executions, tries);
	ck_assert(!rig_has_passed(GATE_OUTER));
}
END_TEST

START_TEST(recursion_multiplies_a_pattern_only_where_depth_is_wanted)
{
	bool is_wanted = _i;

	rig.aims = is_wanted ? AIM_NESTING : AIM_SITE;
	rig_start(play_letters, ONLY(recursion));
	rig_seed_text("a((((((((b");
	rig_exhaust();
	ck_assert_int_eq(fake.deepest > rig.config.campaign.max_length / 2, is_wanted);
	ck_assert_int_eq(rig.fuzzer->counts[TECHNIQUE_recursion].executions > 0, is_wanted);
	ck_assert_uint_le(fake.longest, rig.config.campaign.max_length);
}
END_TEST

static const struct {
	size_t length;
	bool is_mutant, is_cut;
} trimmings[] = { { 512, true, true }, { 512, false, false }, { 1 << 18, false, true } };

START_TEST(trim_cuts_what_makes_no_difference_but_spares_a_small_seed)
{
	size_t length = trimmings[_i].length;
	g_autofree char *text = g_strnfill(length, '.');

	text[length / 3] = 'o';
	text[length - 2] = 'i';
	rig.config.campaign.max_length = length;
	rig_start(play_letters, ONLY(trim));

	Testcase *testcase = (trimmings[_i].is_mutant ? rig_mutant : rig_seed)(input_of_text(text));
	rig.drops_finds = true;
	rig_exhaust();

	Input kept = input_of(testcase->input);
	ck_assert(trimmings[_i].is_cut ? kept.length < length / 4 : kept.length == length);
	ck_assert_uint_eq(count_of(kept, 'o'), 1);
	ck_assert_uint_eq(count_of(kept, 'i'), 1);
}
END_TEST

/* A record with its length in front, and after it the letter that opens the gate. */
static void play_record(Play *play, Input input)
{
	size_t end = 2 + number_at(input, 0, 2);

	play_if(play, GATE_OUTER, end + 1 == input.length && input.bytes[end] == 'o');
}

START_TEST(trim_cuts_inside_a_record_whose_length_is_known)
{
	uint8_t bytes[10003] = { [sizeof(bytes) - 1] = 'o' };
	const Length length = { { 0, 2, false }, 2 };

	field_set(bytes, length.field, sizeof(bytes) - 3);
	rig.config.campaign.max_length = sizeof(bytes);
	rig_start(play_record, ONLY(trim) | ONLY(lengths));

	Testcase *testcase = rig_seed((Input){ bytes, sizeof(bytes) });
	testcase->lengths = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Length)), &length, 1);
	rig.drops_finds = true;
	rig_exhaust();

	Input kept = input_of(testcase->input);
	ck_assert_uint_lt(kept.length, sizeof(bytes) / 2);
	ck_assert_uint_eq(field_get(kept.bytes, length.field), kept.length - 3);
	ck_assert(lengths_hold(testcase->lengths, 0));
}
END_TEST

static void play_magics(Play *play, Input input)
{
	play_equal(play, GATE_FAR, number_at(input, 12, 4), OTHER_MAGIC);
	play_word(play, input, "opensesame");
	if (play_equal(play, GATE_OUTER, number_at(input, 4, 4), MAGIC))
		play_equal(play, GATE_INNER, GUINT32_SWAP_LE_BE(number_at(input, 8, 4)), OTHER_MAGIC);
}

START_TEST(obstacle_cmplog_solves_one_obstacle_after_another_and_nothing_else)
{
	rig_start(play_magics, ONLY(obstacle_cmplog));
	rig_seed(binary_seed);
	rig_exhaust();
	ck_assert(rig_has_passed(GATE_OUTER));
	ck_assert(rig_has_passed(GATE_INNER));
	ck_assert(!rig_has_passed(GATE_FAR));
	ck_assert(!rig_has_passed(GATE_WORD));
}
END_TEST

START_TEST(cmplog_solves_numbers_and_strings_anywhere)
{
	rig_start(play_magics, ONLY(cmplog) | ONLY(queue));
	rig_seed(binary_seed);
	rig_exhaust();
	ck_assert(rig_has_passed(GATE_FAR));
	ck_assert(rig_has_passed(GATE_WORD));
	ck_assert(rig_has_passed(GATE_INNER));
}
END_TEST

static void play_distant_field(Play *play, Input input)
{
	play_equal(play, GATE_OUTER, number_at(input, 777, 4), MAGIC);
}

START_TEST(cmplog_finds_a_field_among_equal_bytes_by_colouring)
{
	static const uint8_t zeros[1000];

	rig_start(play_distant_field, ONLY(cmplog));
	rig_seed((Input){ zeros, sizeof(zeros) });
	rig_exhaust();
	ck_assert(rig_has_passed(GATE_OUTER));
}
END_TEST

/* Byte 1 leads to the obstacle, and bytes 9 and 10 make its operand. */
static void play_guarded_digest(Play *play, Input input)
{
	if (play_if(play, GATE_OUTER, number_at(input, 1, 1) == binary_seed.bytes[1]))
		play_equal(play, GATE_INNER, digest_of(input, 9, 2), MAGIC);
}

/* A bit for each byte. */
static unsigned bits_of(const GArray *extents)
{
	unsigned bits = 0;

	ARRAY_FOR_EACH(Extent, extent, extents)
		bits |= ((1U << extent->length) - 1) << extent->start;
	return bits;
}

START_TEST(byte_mask_tells_the_bytes_of_an_operand_from_those_that_lead_there)
{
	rig_start(play_guarded_digest, ONLY(byte_mask));

	Testcase *testcase = rig_seed(binary_seed);
	rig_exhaust();

	const Attempt *attempt = fuzzer_attempt(rig.fuzzer, testcase, gate_nodes[GATE_INNER]);
	ck_assert(attempt->hot_bytes);
	ck_assert_uint_eq(bits_of(attempt->hot_bytes), 1U << 9 | 1U << 10);
	ck_assert_uint_eq(bits_of(attempt->free_bytes), 0xffff & ~(1U << 1));
}
END_TEST

static void play_unsteady_operand(Play *play, G_GNUC_UNUSED Input input)
{
	static uint32_t address;

	play_equal(play, GATE_OUTER, address += 16, MAGIC);
}

START_TEST(byte_mask_marks_no_byte_for_an_operand_that_changes_by_itself)
{
	rig_start(play_unsteady_operand, ONLY(byte_mask));

	Testcase *testcase = rig_seed(binary_seed);
	rig_exhaust();

	const Attempt *attempt = fuzzer_attempt(rig.fuzzer, testcase, gate_nodes[GATE_OUTER]);
	ck_assert(attempt->hot_bytes);
	ck_assert_uint_eq(attempt->hot_bytes->len, 0);
}
END_TEST

static void play_table(Play *play, Input input)
{
	play_equal(play, GATE_OUTER, digest_of(input, 5, 1), digest_of(input_of_text("\x3b"), 0, 1));
}

START_TEST(sweep_tries_each_value_of_a_hot_byte_once)
{
	uint8_t bytes[16];

	rig_start(play_table, ONLY(byte_mask) | ONLY(sweep) | ONLY(obstacles));
	rig_seed(binary_seed);
	rig.drops_finds = true;
	rig_record();
	rig_exhaust();
	memcpy(bytes, binary_seed.bytes, sizeof(bytes));
	for (unsigned value = 0; value <= UINT8_MAX; value++) {
		bytes[5] = value;
		ck_assert_msg(rig_has_tried((Input){ bytes, sizeof(bytes) }), "%u was not tried", value);
	}
	ck_assert_uint_eq(rig.fuzzer->counts[TECHNIQUE_sweep].executions, UINT8_MAX);
	ck_assert_uint_gt(rig.fuzzer->counts[TECHNIQUE_sweep].finds, 0);
}
END_TEST

static void play_long_digest(Play *play, Input input)
{
	play_equal(play, GATE_OUTER, digest_of(input, 0, SIZE_MAX), MAGIC);
}

START_TEST(sweep_gets_to_hot_bytes_that_the_mask_tells_apart_only_later)
{
	static const uint8_t zeros[512];

	rig_start(play_long_digest, ONLY(byte_mask) | ONLY(sweep) | ONLY(havoc) | ONLY(obstacles));

	Testcase *testcase = rig_seed((Input){ zeros, sizeof(zeros) });
	const Attempt *attempt = fuzzer_attempt(rig.fuzzer, testcase, gate_nodes[GATE_OUTER]);
	rig.drops_finds = true;
	for (unsigned i = 0; i < RIG_PATIENCE && !(attempt->hot_bytes && attempt->hot_bytes->len == sizeof(zeros)); i++)
		rig_rounds(1);
	ck_assert_uint_eq(attempt->hot_bytes->len, sizeof(zeros));
	rig_rounds(100);
	ck_assert_uint_gt(rig.fuzzer->counts[TECHNIQUE_sweep].executions, 0);
}
END_TEST

START_TEST(keywords_puts_each_sibling_in_place_of_each_keyword)
{
	const char *const expected[] = { "bravo 12 charlie", "charlie 12 charlie", "alpha 12 alpha", "alpha 12 bravo" };

	rig_start(play_letters, ONLY(keywords));
	rig_seed_text("alpha 12 charlie");
	rig.drops_finds = true;
	rig_record();
	rig_exhaust();
	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
		ck_assert_msg(rig_has_tried(input_of_text(expected[i])), "'%s' was not tried", expected[i]);
	ck_assert_uint_eq(g_hash_table_size(fake.tried), G_N_ELEMENTS(expected));
}
END_TEST

static void play_checksum(Play *play, Input input)
{
	if (play_equal(play, GATE_SUM, number_at(input, 0, 4), digest_of(input, 4, SIZE_MAX)))
		play_if(play, GATE_OUTER, input.length > 8 && input.bytes[8] < 0x80);
}

static void seed_with_checksum(void)
{
	uint32_t sum = digest_of(binary_seed, 4, SIZE_MAX);
	uint8_t bytes[16];

	memcpy(bytes, binary_seed.bytes, sizeof(bytes));
	memcpy(bytes, &sum, sizeof(sum));
	rig_seed((Input){ bytes, sizeof(bytes) });
}

START_TEST(checksums_gets_random_edits_past_a_sum)
{
	bool is_on = _i;

	rig_start(play_checksum, ONLY(havoc) | (is_on ? ONLY(checksums) : 0));
	seed_with_checksum();
	ck_assert_int_eq(rig_passes_within(GATE_OUTER, MANY_ROUNDS), is_on);
}
END_TEST

static void play_checksum_and_magic(Play *play, Input input)
{
	if (play_equal(play, GATE_SUM, number_at(input, 0, 4), digest_of(input, 4, SIZE_MAX)))
		play_equal(play, GATE_OUTER, number_at(input, 8, 4), MAGIC);
}

START_TEST(checksums_repairs_the_mutants_of_another_stage)
{
	bool is_on = _i;

	rig_start(play_checksum_and_magic, ONLY(obstacle_cmplog) | (is_on ? ONLY(checksums) : 0));
	seed_with_checksum();
	ck_assert_int_eq(rig_passes_within(GATE_OUTER, MANY_ROUNDS), is_on);
}
END_TEST

START_TEST(checksums_has_no_work_where_there_is_no_sum)
{
	rig_start(play_magics, ONLY(checksums));
	rig_seed(binary_seed);
	rig_exhaust();
	ck_assert_uint_eq(rig.fuzzer->counts[TECHNIQUE_checksums].finds, 0);
	ck_assert_uint_eq(rig.fuzzer->runner->counts.runs, 1);
}
END_TEST

static size_t make_letter(uint8_t *mutant, uint64_t seed)
{
	mutant[0] = 'a' + seed % 16;
	return 1;
}

START_TEST(custom_runs_the_mutants_of_the_harness_if_it_has_a_mutator)
{
	fake.mutator = _i ? make_letter : NULL;
	rig_start(play_letters, ONLY(custom));
	rig_seed_text("...");
	rig.drops_finds = true;
	rig_record();
	rig_rounds(20);
	ck_assert_uint_eq(g_hash_table_size(fake.tried), _i ? 16 : 0);
	ck_assert_int_eq(rig_has_tried(input_of_text("o")), _i);
	/* Asking for mutants is not a run, and takes no time here. */
	ck_assert_double_eq_tol(rig.fuzzer->counts[TECHNIQUE_custom].executions * fake.run_time,
				rig.fuzzer->counts[TECHNIQUE_custom].seconds, fake.run_time / 2);
}
END_TEST

START_TEST(messages_keeps_each_length_right_and_changes_the_order)
{
	const Input seed = { (const uint8_t *)"A\2xyB\1z", 7 }, swapped = { (const uint8_t *)"B\1zA\2xy", 7 };

	rig.config.service.address.type = SOCK_STREAM;
	rig.config.service.framing.length = (LengthField){ LENGTH_BIG_ENDIAN, 1, 1, 0 };
	rig_start(play_letters, ONLY(messages));
	rig_seed(seed);
	rig.drops_finds = true;
	rig_record();
	rig_rounds(100);
	ck_assert(rig_has_tried(swapped));
	ck_assert(rig_has_tried((Input){ (const uint8_t *)"A\1xB\1z", 6 }));
	ck_assert(!rig_has_tried((Input){ (const uint8_t *)"A\2xB\1z", 6 }));
}
END_TEST

START_TEST(havoc_finds_one_byte_after_another_and_keeps_to_the_longest_length)
{
	rig.config.campaign.max_length = 24;
	rig_start(play_letters, ONLY(havoc));
	rig.fuzzer->rng.state = _i;
	rig_seed_text(_i ? "AAAA" : "");
	ck_assert(rig_passes_within(GATE_LOCK, RIG_PATIENCE));
	rig_rounds(100);
	ck_assert_uint_eq(fake.longest, rig.config.campaign.max_length);
	ck_assert(!fuzzer_is_exhausted(rig.fuzzer));
}
END_TEST

static void play_keyword_and_magics(Play *play, Input input)
{
	play_repeat(play, GATE_FAR_LOOP, count_of(input, 'x'));
	play_equal(play, GATE_FAR, number_at(input, 12, 4), OTHER_MAGIC);
	play_word(play, input, "opensesame");
	play_repeat(play, GATE_NESTS, count_of(input, '('));
	play_equal(play, GATE_OUTER, number_at(input, 6, 2), 0xf00d);
}

static const struct {
	TechniqueSet only;
	bool fills_batches;
} resumers[] = {
	{ ONLY(recursion) | ONLY(queue), false },	   { ONLY(trim) | ONLY(queue), false },
	{ ONLY(obstacle_cmplog) | ONLY(obstacles), true }, { ONLY(cmplog) | ONLY(queue), true },
	{ ONLY(byte_mask) | ONLY(obstacles), false },	   { ONLY(byte_mask) | ONLY(sweep) | ONLY(obstacles), true },
	{ ONLY(keywords) | ONLY(queue), false },
};

typedef struct {
	double run_time, extra_work; /* of a mutant; and what the test case's trace seems to cost */
	bool cuts_batches;
} Pace;

static const Pace large_rounds = { 1e-6, 0, false };

/* Tiny rounds, then large ones that a deadline cuts short, and then rounds that are over after one run. */
static const Pace paces[] = { { 1e-6, 1, false }, { 2 * ROUND_TIME + 0.001, 0, true }, { 0.5, 1, false } };

/* Returns the set of inputs that the stages try before they finish. */
static GHashTable *tried_at(Pace pace, TechniqueSet only, uint64_t *rounds)
{
	rig_reset();
	rig.aims = AIM_SITE | AIM_NESTING;
	fake.run_time = large_rounds.run_time;
	fake.extra_work = pace.extra_work;
	rig_start(play_keyword_and_magics, only);
	rig.fuzzer->usual_timeout = rig.fuzzer->long_timeout;
	rig_mutant(input_of_text("alpha 12 bravo ((((((((( 12 charlie xx 12 alpha 12 bravo 12 ......"));
	fake.run_time = pace.run_time;
	rig.drops_finds = true;
	rig_record();
	rig_exhaust();
	*rounds = rig.fuzzer->schedule.rounds;
	return g_steal_pointer(&fake.tried);
}

START_TEST(a_stage_that_is_interrupted_tries_the_same_inputs)
{
	unsigned row = _i / G_N_ELEMENTS(paces);
	Pace pace = paces[_i % G_N_ELEMENTS(paces)];
	uint64_t few, many;
	g_autoptr(GHashTable) expected = tried_at(large_rounds, resumers[row].only, &few);
	g_autoptr(GHashTable) tried = tried_at(pace, resumers[row].only, &many);
	GHashTableIter each;
	gpointer input;

	ck_assert_uint_gt(many, few);
	if (pace.cuts_batches && resumers[row].fills_batches)
		ck_assert_uint_gt(fake.cut_batches, 0);
	ck_assert_uint_eq(g_hash_table_size(tried), g_hash_table_size(expected));
	for (g_hash_table_iter_init(&each, expected); g_hash_table_iter_next(&each, &input, NULL);)
		ck_assert(g_hash_table_contains(tried, input));
}
END_TEST

void add_tests(TCase *tests)
{
	rig_add_fixtures(tests);
	tcase_add_loop_test(tests, slow_runs_gives_a_run_on_a_new_path_the_time_to_finish, 0, 2);
	tcase_add_test(tests, slow_runs_saves_a_run_that_never_ends_as_one_hang);
	tcase_add_loop_test(tests, recursion_multiplies_a_pattern_only_where_depth_is_wanted, 0, 2);
	tcase_add_loop_test(tests, trim_cuts_what_makes_no_difference_but_spares_a_small_seed, 0,
			    G_N_ELEMENTS(trimmings));
	tcase_add_test(tests, trim_cuts_inside_a_record_whose_length_is_known);
	tcase_add_test(tests, obstacle_cmplog_solves_one_obstacle_after_another_and_nothing_else);
	tcase_add_test(tests, cmplog_solves_numbers_and_strings_anywhere);
	tcase_add_test(tests, cmplog_finds_a_field_among_equal_bytes_by_colouring);
	tcase_add_test(tests, byte_mask_tells_the_bytes_of_an_operand_from_those_that_lead_there);
	tcase_add_test(tests, byte_mask_marks_no_byte_for_an_operand_that_changes_by_itself);
	tcase_add_test(tests, sweep_tries_each_value_of_a_hot_byte_once);
	tcase_add_test(tests, sweep_gets_to_hot_bytes_that_the_mask_tells_apart_only_later);
	tcase_add_test(tests, keywords_puts_each_sibling_in_place_of_each_keyword);
	tcase_add_loop_test(tests, checksums_gets_random_edits_past_a_sum, 0, 2);
	tcase_add_loop_test(tests, checksums_repairs_the_mutants_of_another_stage, 0, 2);
	tcase_add_test(tests, checksums_has_no_work_where_there_is_no_sum);
	tcase_add_loop_test(tests, custom_runs_the_mutants_of_the_harness_if_it_has_a_mutator, 0, 2);
	tcase_add_test(tests, messages_keeps_each_length_right_and_changes_the_order);
	tcase_add_loop_test(tests, havoc_finds_one_byte_after_another_and_keeps_to_the_longest_length, 0, 3);
	tcase_add_loop_test(tests, a_stage_that_is_interrupted_tries_the_same_inputs, 0,
			    G_N_ELEMENTS(resumers) * G_N_ELEMENTS(paces));
}
