/* A Fuzzer on the fake executor, with as much of a campaign around it as the techniques need. */
#pragma once

#include "fake_executor.h"
#include "fuzzer/campaign/techniques.h"
#include "fuzzer/core/fuzzer.h"

/* For rig_start(): a bit for each. */
typedef uint64_t TechniqueSet;
#define ONLY(name) ((TechniqueSet)1 << TECHNIQUE_##name)
#define EVERYTHING 0U
_Static_assert(TECHNIQUE_COUNT <= 64, "A TechniqueSet is too narrow.");

/* The model's targets. */
typedef enum {
	AIM_SITE = 1 << 0,    /* behind GATE_OUTER, GATE_INNER and GATE_LOCK */
	AIM_NESTING = 1 << 1, /* stack exhaustion by GATE_NESTS */
	AIM_MODE = 1 << 2,    /* behind GATE_MODE, which tests what GATE_SETS guards */
} Aims;

/* Rounds after which a test stops waiting for something. */
#define RIG_PATIENCE 100000

/* A test may change `config`, `aims` and `fake` before rig_start(). */
static struct {
	Config config;
	Aims aims;
	bool drops_finds; /* so that the corpus stays as the test made it */
	unsigned hangs;
	Launch launch;
	GPtrArray *targets;
	Tracking *tracking;
	Fuzzer *fuzzer;
} rig;

/* The parent of every test case that counts as a mutant. */
static Testcase rig_ancestor;

static inline void rig_clear(void)
{
	g_clear_pointer(&rig.fuzzer, fuzzer_free);
	g_clear_pointer(&rig_ancestor.path, g_bytes_unref);
	g_clear_pointer(&rig.tracking, tracking_free);
	g_clear_pointer(&rig.targets, g_ptr_array_unref);
	g_clear_pointer(&fake.tried, g_hash_table_unref);
}

/* Ends any campaign, and puts back the defaults. */
static inline void rig_reset(void)
{
	rig_clear();
	memset(&rig, 0, sizeof(rig));
	memset(&fake, 0, sizeof(fake));
	/* Every member is a switch. */
	memset(&rig.config.techniques, true, sizeof(rig.config.techniques));
	rig.config.campaign.max_length = 1024;
	rig.aims = AIM_SITE;
	fake.run_time = 200e-6;
}

static inline void rig_add_fixtures(TCase *tests)
{
	tcase_add_unchecked_fixture(tests, model_build, model_clear);
	tcase_add_checked_fixture(tests, rig_reset, rig_clear);
}

static inline void rig_add_target(Aims aim, FaultKind kind, const char *stack)
{
	if (rig.aims & aim)
		ck_assert(targets_add_report(rig.targets, model.graph, fixture_report(&model, kind, stack, 0), NULL));
}

static inline void rig_narrow(TechniqueSet only, unsigned first, unsigned count)
{
	if (!(only >> first & ((1U << count) - 1)))
		return;
	for (unsigned id = first; id < first + count; id++)
		rig.config.techniques.is_on[id] = only >> id & 1;
}

static inline void rig_start_binaries(void)
{
	static const bool all_active[] = { true, true, true };
	Fuzzer *fuzzer = rig.fuzzer;
	const Layout *layout = fuzzer->direction.layout;
	Instrumentation instrumentation = {
		.graph = model.graph,
		.counted = (const NodeId *)layout->counted->data,
		.counter_count = fuzzer->instrumentation.counts_edges ? layout->counted->len : layout->site_count,
		.site_count = layout->site_count,
		.goal_count = fuzzer->instrumentation.separates_goals ? layout->goal_count : 0,
		.hooks = fuzzer->instrumentation.hooks,
		.tracking = rig.tracking,
	};

	ck_assert(tracer_start(fuzzer->tracer, rig.tracking, NULL));
	ck_assert(runner_start(fuzzer->runner, &instrumentation, NULL));
	fuzzer_set_direction(fuzzer, all_active, rig.tracking);
}

/* Of each kind of technique that `only` names, the others are switched off. */
static inline Fuzzer *rig_start(Player *player, TechniqueSet only)
{
	TechniqueTable table;

	fake.player = player;
	rig_narrow(only, 0, STAGE_COUNT);
	rig_narrow(only, FIRST_FEEDBACK, FEEDBACK_COUNT);
	rig_narrow(only, FIRST_SCHEDULER, SCHEDULER_COUNT);
	ck_assert(techniques_choose(&table, &rig.config, NULL));
	rig.targets = targets_new();
	rig_add_target(AIM_SITE, FAULT_ABORT, "check@site < parse@checks < main@parses");
	rig_add_target(AIM_NESTING, FAULT_STACK_EXHAUSTION,
		       "nest@recurses < nest@recurses < nest@recurses < nest@recurses < main@starts_nesting");
	rig_add_target(AIM_MODE, FAULT_ABORT, "main@moded");
	rig.tracking = tracking_new(model.graph, rig.targets, NULL, NULL);
	rig.launch = (Launch){ .config = &rig.config, .ops = &fake_ops };

	Plan plan = { .config = &rig.config, .graph = model.graph, .targets = rig.targets };
	rig.fuzzer = fuzzer_new(&plan, &table, executor_new(&rig.launch, NULL),
				tracer_new(&rig.launch, model.graph, rig.targets, NULL));
	rig_ancestor.path = path_store_put(rig.fuzzer->corpus->paths, (Path){ 0 });
	rig.fuzzer->rng.state = 1;
	rig.fuzzer->usual_timeout = 0.003;
	rig.fuzzer->long_timeout = 2;
	rig.fuzzer->usual_length = 64;
	fuzzer_set_timeout(rig.fuzzer, rig.fuzzer->long_timeout);
	rig_start_binaries();
	return rig.fuzzer;
}

/* Empties the runner's finds, and returns how many of them were for the corpus. */
static inline unsigned rig_take_finds(bool admits, bool are_mutants)
{
	Fuzzer *fuzzer = rig.fuzzer;
	unsigned count = 0;

	while (!g_queue_is_empty(&fuzzer->runner->finds)) {
		g_autoptr(Find) find = g_queue_pop_head(&fuzzer->runner->finds);

		rig.hangs += find->outcome == RUN_KILLED;
		count += find->outcome != RUN_KILLED;
		if (find->outcome == RUN_KILLED || !admits)
			continue;

		const Trace *trace =
			tracer_run(fuzzer->tracer, input_of(find->input), TRACE_PATH, &fuzzer->runner->error);
		fuzzer_admit(fuzzer, find, trace, corpus_size(fuzzer->corpus),
			     (Descent){ are_mutants ? &rig_ancestor : NULL, !are_mutants });
	}
	g_assert_no_error(fuzzer->runner->error);
	return count;
}

/* Puts an input in the corpus, whether or not it shows anything new. */
static inline Testcase *rig_seed(Input input)
{
	fuzzer_set_timeout(rig.fuzzer, rig.fuzzer->long_timeout);
	runner_keep(rig.fuzzer->runner, input);

	unsigned kept = rig_take_finds(true, false);
	g_assert(kept == 1);
	return corpus_get(rig.fuzzer->corpus, corpus_size(rig.fuzzer->corpus) - 1);
}

static inline Testcase *rig_seed_text(const char *text)
{
	return rig_seed(input_of_text(text));
}

/* The same for one that is to count as a mutant. */
static inline Testcase *rig_mutant(Input input)
{
	Testcase *testcase = rig_seed(input);

	testcase->parent = &rig_ancestor;
	testcase->is_seed = false;
	return testcase;
}

/* Runs an input as a mutant, and returns whether it has joined the corpus. */
static inline bool rig_keeps(const char *text)
{
	runner_try(rig.fuzzer->runner, input_of_text(text));
	return rig_take_finds(true, true);
}

/* Runs an input with the shortest timeout, and returns whether it was killed. */
static inline bool rig_times_out(const char *text)
{
	fuzzer_set_timeout(rig.fuzzer, rig.fuzzer->usual_timeout);
	return runner_try(rig.fuzzer->runner, input_of_text(text)) == RUN_KILLED;
}

static inline void rig_rounds(unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		fuzzer_round(rig.fuzzer);
		rig_take_finds(!rig.drops_finds, true);
	}
}

/* Fuzzes until no stage has work left. */
static inline void rig_exhaust(void)
{
	for (unsigned i = 0; i < RIG_PATIENCE && !fuzzer_is_exhausted(rig.fuzzer); i++)
		rig_rounds(1);
	ck_assert_msg(fuzzer_is_exhausted(rig.fuzzer), "the stages never finish");
}

static inline bool rig_has_passed(Gate gate)
{
	return corpus_covers(rig.fuzzer->corpus, gate_way(gate));
}

/* Fuzzes until a test case passes the gate, for at most so many rounds. */
static inline bool rig_passes_within(Gate gate, unsigned rounds)
{
	for (unsigned i = 0; i < rounds && !rig_has_passed(gate); i++)
		rig_rounds(1);
	return rig_has_passed(gate);
}

/* Has a scheduler pick, and charges the pick as a round would. The clock stands still. */
static inline Pick rig_pick(TechniqueId id)
{
	const SchedulerOps *scheduler = rig.fuzzer->table.schedulers[id - FIRST_SCHEDULER];
	Pick pick = scheduler->pick(rig.fuzzer->selves[id], rig.fuzzer);

	if (!pick.testcase)
		return pick;
	pick.testcase->rounds++;
	pick.testcase->seconds += ROUND_TIME;
	if (scheduler->charge)
		scheduler->charge(rig.fuzzer->selves[id], ROUND_TIME, 1);
	return pick;
}

/* From now on `fake.tried` gets every input. */
static inline void rig_record(void)
{
	fake.tried = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static inline bool rig_has_tried(Input input)
{
	g_autoptr(GBytes) bytes = g_bytes_new(input.bytes, input.length);

	return g_hash_table_contains(fake.tried, bytes);
}

/* For players. */

/* The little-endian number at `start`, with zeros past the input's end. */
static inline uint32_t number_at(Input input, size_t start, size_t width)
{
	uint32_t number = 0;

	if (start < input.length)
		memcpy(&number, input.bytes + start, MIN(width, input.length - start));
	return number;
}

/* A value that every byte of the range changes, and that stands nowhere in the input. */
static inline uint32_t digest_of(Input input, size_t start, size_t length)
{
	uint64_t digest = 0;

	for (size_t i = start; i < input.length && i - start < length; i++)
		digest = rng_next(&(Rng){ digest + input.bytes[i] });
	return (uint32_t)digest;
}

static inline size_t count_of(Input input, char letter)
{
	size_t count = 0;

	for (size_t i = 0; i < input.length; i++)
		count += input.bytes[i] == (uint8_t)letter;
	return count;
}

/*
 * A letter anywhere in the input passes a gate: f far, m sets, o outer, i inner and l lock. Each x goes round the far
 * loop, each n round the near one, and each ( recurses. Each s makes the run take ten times as long.
 */
static inline void play_letters(Play *play, Input input)
{
	play_repeat(play, GATE_FAR_LOOP, count_of(input, 'x'));
	play_if(play, GATE_FAR, count_of(input, 'f'));
	play_repeat(play, GATE_NESTS, count_of(input, '('));
	play_if(play, GATE_SETS, count_of(input, 'm'));
	if (play_if(play, GATE_OUTER, count_of(input, 'o'))) {
		play_repeat(play, GATE_NEAR_LOOP, count_of(input, 'n'));
		if (play_if(play, GATE_INNER, count_of(input, 'i')))
			play_if(play, GATE_LOCK, count_of(input, 'l'));
	}
	play_spend(play, fake.run_time * (pow(10, (double)MIN(count_of(input, 's'), 9)) - 1));
}
