/* Makes a crashing input fit to be handed to a person. */
#include "fuzzer/mutator/repeats.h"
#include "minimise.h"
#include "parts.h"

/* Seconds for minimising a reproducer, and a crash that is only near. */
#define MINIMISING_TIME 2.0
#define NEAR_MINIMISING_TIME 0.3

/* Seconds for bringing an overflow nearer to its object. */
#define DESCENT_TIME 2.0

/* A try may take this many times as long as the crash did, and these seconds more. */
#define TIMEOUT_FACTOR 2
#define SHORTEST_TIMEOUT 0.01

/* Bytes. Past this it is length that exhausts the stack, and minimising would find little to cut. */
#define LONGEST_MINIMISED_RECURSION 2048

typedef struct {
	Goal goal;
	uint64_t overshoot;   /* of the input that is being cut */
	FaultNumbers numbers; /* of the last crash with the signature */
	Mender *mender;	      /* or NULL */
} Cutting;

/* Beside another variable than the report's, an access has gone an unknown way from that one. */
static uint64_t overshoot_of(const Goal *goal, const Report *crash)
{
	for (size_t i = 0; crash && goal->open && i < goal->triage->result->target_count; i++)
		if (goal->open[i] && target_hits_other_global(goal->triage->result->targets[i].target, crash))
			return UINT64_MAX;
	return crash ? report_overshoot(crash) : 0;
}

/* A cut that moves an overflow further from its object would make it depend on the layout of memory. */
static bool has_signature(Input input, void *context)
{
	Cutting *cutting = context;
	Runner *runner = cutting->goal.triage->fuzzer->runner;

	if (runner_try(runner, input) != RUN_CRASHED)
		return false;

	g_autoptr(Find) crash = g_queue_pop_tail(&runner->finds);
	if (signature_of(crash->output).hash != cutting->goal.signature.hash) {
		g_queue_push_tail(&runner->finds, g_steal_pointer(&crash));
		return false;
	}

	g_autoptr(Report) report = report_from_output(crash->output->str, crash->output->len);
	uint64_t overshoot = overshoot_of(&cutting->goal, report);
	cutting->numbers = report ? report->numbers : cutting->numbers;
	if (overshoot > MAX(cutting->overshoot, SURE_OVERSHOOT))
		return false;
	cutting->overshoot = overshoot;
	return true;
}

/* Adds `step` to a byte for as long as that brings the overflow nearer, or all the way round while that is unknown. */
static void descend_at(Cutting *cutting, GByteArray *best, size_t position, int step, double deadline)
{
	g_autofree uint8_t *bytes = g_malloc(best->len);

	for (int change = step;
	     cutting->overshoot > SURE_OVERSHOOT && ABS(change) <= UINT8_MAX && clock_now() < deadline;) {
		Draft trial = { memcpy(bytes, best->data, best->len), best->len, best->len };
		uint64_t before = cutting->overshoot;

		bytes[position] += change;
		if (cutting->mender)
			mender_mend(cutting->mender, (Input){ best->data, best->len }, &trial);

		FaultNumbers earlier = cutting->numbers;
		bool crashes = has_signature(draft_input(&trial), cutting);
		bool is_idle = crashes && memcmp(&earlier, &cutting->numbers, sizeof(earlier)) == 0;
		if (crashes && cutting->overshoot < before) {
			memcpy(best->data, bytes, best->len);
			change = step;
		} else if (before == UINT64_MAX && !is_idle) {
			change += step;
		} else {
			return;
		}
	}
}

/* Takes `input`. Of all places outside an object, only those just beside it are a red zone in every build. */
static GBytes *nearer(Cutting *cutting, GBytes *input)
{
	static const int steps[] = { -16, 16, -4, 4, -1, 1 };
	GByteArray *best = g_bytes_unref_to_array(input);
	double deadline = clock_now() + DESCENT_TIME;

	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
		for (size_t at = 0; at < best->len && cutting->overshoot > SURE_OVERSHOOT; at++)
			descend_at(cutting, best, at, steps[i], deadline);
	return g_byte_array_free_to_bytes(best);
}

static bool is_too_far(Goal goal)
{
	for (size_t i = 0; goal.open && i < goal.triage->result->target_count; i++)
		if (goal.open[i] && goal.triage->result->targets[i].fault_distance)
			return true;
	return false;
}

static GBytes *cut_by_signature(Input input, Goal goal, double seconds)
{
	g_auto(Mender) mender = mender_new(goal.triage->fuzzer, goal.parent);
	/* Mending traces the input, which is dear under probes. */
	Cutting cutting = { goal, UINT64_MAX, { 0 }, goal.triage->launch->probed ? NULL : &mender };
	Runner *runner = goal.triage->fuzzer->runner;
	double timeout = runner->options.timeout, start = clock_now();

	if (!has_signature(input, &cutting))
		return g_bytes_new(input.bytes, input.length);
	/* A try that hangs must not take all of the time. */
	runner->options.timeout = MIN(timeout, TIMEOUT_FACTOR * (clock_now() - start) + SHORTEST_TIMEOUT);

	g_autoptr(GBytes) mended =
		minimise_mending(input, cutting.mender, has_signature, &cutting, clock_now() + seconds / 3);
	GBytes *shorter = minimise(input_of(mended), has_signature, &cutting, clock_now() + seconds);
	if (is_too_far(goal))
		shorter = nearer(&cutting, shorter);
	runner->options.timeout = timeout;
	return shorter;
}

GBytes *refine_crash(Input input, Goal goal)
{
	return cut_by_signature(input, goal, NEAR_MINIMISING_TIME);
}

static bool matches_once(Input input, void *context)
{
	const Goal *goal = context;
	g_autoptr(Verification) glimpse = verify_briefly(goal->triage->verifier, input, goal->open);

	return glimpse->is_wanted;
}

GBytes *refine_by_replays(Input input, Goal goal)
{
	return minimise(input, matches_once, &goal, clock_now() + NEAR_MINIMISING_TIME);
}

static bool reproduces(Input input, void *context)
{
	const Goal *goal = context;
	g_autoptr(Verification) verification = verify(goal->triage->verifier, input, goal->open, false, NULL);

	for (size_t i = 0; verification && i < goal->triage->result->target_count; i++)
		if (goal->open[i] && verification->matches[i] == REPLAYS)
			return true;
	return false;
}

/* By signature on the fuzzing binary. If that loses the match, as when another function frees the block, by replays. */
static GBytes *minimised(Input input, Goal *goal)
{
	/* The fuzzing binary goes on after UBSan's report, and tells of it only once. */
	if (goal->signature.kind == FAULT_UNDEFINED && goal->triage->launch->watches_ubsan)
		return minimise(input, matches_once, goal, clock_now() + MINIMISING_TIME);

	GBytes *shorter = cut_by_signature(input, *goal, MINIMISING_TIME);
	if (reproduces(input_of(shorter), goal))
		return shorter;
	g_bytes_unref(shorter);
	return minimise(input, reproduces, goal, clock_now() + MINIMISING_TIME);
}

/* An input that only just exhausts the stack does not in a build with smaller frames, so its nesting is doubled. */
static GBytes *with_margin(Input input, Goal *goal)
{
	g_autoptr(GBytes) least = input.length > LONGEST_MINIMISED_RECURSION ? g_bytes_new(input.bytes, input.length)
									     : minimised(input, goal);
	Repeats repeats = repeats_find(input_of(least));
	g_autoptr(GBytes) deeper = repeats_multiply(&repeats, input_of(least), UINT_MAX, 2, CHANNEL_INPUT_BYTES);

	return g_bytes_ref(repeats.count && deeper && reproduces(input_of(deeper), goal) ? deeper : least);
}

GBytes *refine_reproducer(Input input, Goal goal)
{
	return (goal.signature.kind == FAULT_STACK_EXHAUSTION ? with_margin : minimised)(input, &goal);
}
