/* Whether an input that ran out of time is the hang of a report. */
#include "fuzzer/mutator/repeats.h"
#include "minimise.h"
#include "parts.h"

/* Seconds for minimising, and the processor seconds after which a try is taken to hang still. */
#define MINIMISING_TIME 1.5
#define TRY_TIMEOUT 0.03

/* Replays of hangs take at most this share of the campaign's time. */
#define HANGING_SHARE 0.6

/* An input that is only slow gets its repeated parts this many times as long. */
#define LENGTHENING 8

static bool is_killed(Input input, void *context)
{
	Runner *runner = context;

	return runner_try(runner, input) == RUN_KILLED && runner_reached_goal(runner);
}

static GBytes *shortened(Triage *triage, Input input)
{
	Runner *runner = triage->fuzzer->runner;
	double timeout = runner->options.timeout;

	runner->options.timeout = TRY_TIMEOUT;

	GBytes *shorter = minimise(input, is_killed, runner, clock_now() + MINIMISING_TIME);
	runner->options.timeout = timeout;
	return shorter;
}

static GBytes *lengthened(Triage *triage, Input input)
{
	Repeats repeats = repeats_find(input);
	size_t limit = triage->launch->config->campaign.max_length;

	return repeats.count ? repeats_multiply(&repeats, input, UINT_MAX, LENGTHENING, limit) : NULL;
}

/* Sets `is_recorded` if the input has become a reproducer. */
static bool try_input(Triage *triage, Input input, bool *is_recorded, GError **error)
{
	g_autofree bool *open = g_new(bool, triage->result->target_count);
	g_autoptr(Verification) verification = verify(triage->verifier, input, triage->wanted, false, error);

	*is_recorded = verification && reproducers_find_open(triage, input, verification, open);
	return verification && (!*is_recorded || reproducers_record(triage, input, verification, open, error));
}

/* The same loop may hang under the report's callers too, with no code that this run lacked. */
static bool record_near(Triage *triage, Input input, const Verification *glimpse, GError **error)
{
	OtherCrash *group = result_note_other_crash(triage->result, glimpse->reports, glimpse->near);

	fuzzer_forget_timeouts(triage->fuzzer);
	if (!group->input)
		group->input = g_strdup(triage_shelve(triage, input, FAULT_HANG, error));
	return group->input;
}

static bool examine(Triage *triage, Input input, GError **error)
{
	g_autoptr(Verification) glimpse = verify_briefly(triage->verifier, input, triage->wanted);

	if (!glimpse->is_wanted && !glimpse->near)
		return true;

	/* Cutting also takes away nesting, and so may change the callers. */
	g_autoptr(GBytes) shorter = shortened(triage, input);
	g_autoptr(Verification) second = verify_briefly(triage->verifier, input_of(shorter), triage->wanted);
	if (!glimpse->is_wanted && !second->is_wanted)
		return second->near ? record_near(triage, input_of(shorter), second, error)
				    : record_near(triage, input, glimpse, error);

	bool is_recorded = false;
	if (second->is_wanted && !try_input(triage, input_of(shorter), &is_recorded, error))
		return false;
	if (!is_recorded && g_bytes_get_size(shorter) < input.length && glimpse->is_wanted &&
	    !try_input(triage, input, &is_recorded, error))
		return false;

	g_autoptr(GBytes) longer = is_recorded ? NULL : lengthened(triage, input);
	return !longer || try_input(triage, input_of(longer), &is_recorded, error);
}

bool triage_hang(Triage *triage, Input input, GError **error)
{
	double start = triage_time(triage);

	if (!launch_hunts(triage->launch, FAULT_HANG) || !direction_wants_hang(&triage->fuzzer->direction) ||
	    triage->hanging_time > HANGING_SHARE * start)
		return true;
	triage_update_wanted(triage);

	bool examined = examine(triage, input, error);
	triage->hanging_time += triage_time(triage) - start;
	return examined;
}
