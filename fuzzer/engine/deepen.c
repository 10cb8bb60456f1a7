#include "engine.h"
#include "fuzzer/exec/clock.h"

/* Bytes of the longest pattern that is looked for, and how often it must stand in a row. */
#define LONGEST_PERIOD 64
#define FEWEST_REPEATS 4

/* Nesting has an opening and a closing run, and an input may have others that do not matter. */
#define MAX_RUNS 4

/* Repeats of a pattern that are enough to tell whether it deepens the stack. */
#define TRIAL_REPEATS 256

/* A pattern that is repeated, cut to a whole number of repeats. Ordered by position. */
typedef struct {
	Extent extents[MAX_RUNS];
	size_t count;
} Runs;

static Extent longest_run(Input input, Extent within)
{
	Extent best = { 0, 0 };
	size_t end = within.start + within.length;

	for (size_t period = 1; period <= LONGEST_PERIOD; period++) {
		for (size_t start = within.start, at = start; at + period <= end; at++) {
			if (at + period < end && input.bytes[at] == input.bytes[at + period])
				continue;

			size_t repeats = (at - start) / period + 1;
			if (repeats >= FEWEST_REPEATS && repeats * period > best.length)
				best = (Extent){ start, repeats * period };
			start = at + 1;
		}
	}
	return best;
}

/* Adds the longest run between those already found. */
static bool add_run(Runs *runs, Input input)
{
	Extent best = { 0, 0 };
	size_t index = 0, from = 0;

	for (size_t i = 0; i <= runs->count; i++) {
		Extent next = i < runs->count ? runs->extents[i] : (Extent){ input.length, 0 };
		Extent run = longest_run(input, (Extent){ from, next.start - from });

		if (run.length > best.length) {
			best = run;
			index = i;
		}
		from = next.start + next.length;
	}
	if (!best.length)
		return false;
	memmove(runs->extents + index + 1, runs->extents + index, (runs->count++ - index) * sizeof(Extent));
	runs->extents[index] = best;
	return true;
}

/* `chosen` has a bit for each run to multiply. */
static void try_longer(Engine *engine, Input input, const Runs *runs, unsigned chosen, size_t factor)
{
	size_t length = input.length;

	for (size_t i = 0; i < runs->count; i++)
		length += chosen & 1U << i ? runs->extents[i].length * (factor - 1) : 0;
	if (length > engine->max_length)
		return;

	g_autofree uint8_t *bytes = memcpy(g_malloc(length), input.bytes, input.length);
	Draft draft = { bytes, input.length, length };
	for (size_t i = runs->count; i-- > 0;)
		if (chosen & 1U << i)
			draft_repeat(&draft, runs->extents[i], factor - 1);
	runner_try(engine->runner, draft_input(&draft));
}

/* Puts up to `count` of `pattern` in place of `run`, and returns how deep the stack got. */
static unsigned depth_with(Engine *engine, Input input, Extent run, Input pattern, size_t count)
{
	size_t capacity = MAX(input.length, engine->max_length);
	g_autofree uint8_t *bytes = memcpy(g_malloc(capacity), input.bytes, input.length);
	Draft draft = { bytes, input.length, capacity };
	unsigned depth = 0;

	draft_replace(&draft, run, pattern);
	draft_repeat(&draft, (Extent){ run.start, pattern.length }, count - 1);
	runner_try(engine->runner, draft_input(&draft));
	for (unsigned peak = FIRST_DEPTH_PEAK; peak < FIRST_OPERAND_PEAK; peak++)
		depth += runner_feedback(engine->runner)->peaks[peak];
	return depth;
}

/* For an input that cannot grow: cuts from its pattern what adds no depth, so that more repeats fit. */
static void try_denser(Engine *engine, Input input, Extent run)
{
	uint8_t kept[LONGEST_PERIOD], trial[LONGEST_PERIOD];
	size_t length = 1;

	while (length < LONGEST_PERIOD &&
	       memcmp(input.bytes + run.start, input.bytes + run.start + length, run.length - length) != 0)
		length++;
	memcpy(kept, input.bytes + run.start, length);

	unsigned depth = depth_with(engine, input, run, (Input){ kept, length }, TRIAL_REPEATS);
	for (size_t cut = length; cut-- > 0 && length > 1;) {
		memcpy(mempcpy(trial, kept, cut), kept + cut + 1, length - cut - 1);
		if (depth_with(engine, input, run, (Input){ trial, length - 1 }, TRIAL_REPEATS) >= depth)
			memcpy(kept, trial, --length);
	}
	depth_with(engine, input, run, (Input){ kept, length }, SIZE_MAX);
}

void deepen(Engine *engine, const Entry *entry, double deadline)
{
	static const size_t factors[] = { 8, 2 };
	Input input = input_of(entry->input);
	Runs runs = { .count = 0 };

	while (runs.count < MAX_RUNS && add_run(&runs, input))
		continue;
	for (size_t i = 0; i < runs.count; i++)
		if (runs.extents[i].length > engine->max_length - MIN(input.length, engine->max_length))
			try_denser(engine, input, runs.extents[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(factors); i++)
		for (unsigned chosen = 1; chosen < 1U << runs.count && clock_now() < deadline; chosen++)
			if (__builtin_popcount(chosen) <= 2)
				try_longer(engine, input, &runs, chosen, factors[i]);
}
