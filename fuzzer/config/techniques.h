/*
 * Every technique, one row each. A row gives the technique its switch in [techniques] and its line in the statistics,
 * and makes the campaign use the object stage_NAME, feedback_NAME or scheduler_NAME.
 */
#pragma once

/* In the order in which they get a test case, and in which they repair a mutant. */
#define STAGES(ROW)          \
	ROW(slow_runs)       \
	ROW(early_solving)   \
	ROW(rejoin)          \
	ROW(forcing)         \
	ROW(recursion)       \
	ROW(trim)            \
	ROW(obstacle_cmplog) \
	ROW(format_strings)  \
	ROW(keywords)        \
	ROW(hints)           \
	ROW(cmplog)          \
	ROW(numeric)         \
	ROW(fault_solving)   \
	ROW(byte_mask)       \
	ROW(sweep)           \
	ROW(appending)       \
	ROW(grafting)        \
	ROW(numbering)       \
	ROW(phrases)         \
	ROW(generalize)      \
	ROW(lengths)         \
	ROW(records)         \
	ROW(compression)     \
	ROW(checksums)       \
	ROW(messages)        \
	ROW(custom)          \
	ROW(havoc)

#define FEEDBACKS(ROW)     \
	ROW(edges)         \
	ROW(target_state)  \
	ROW(arrival)       \
	ROW(stack_depth)   \
	ROW(cost)          \
	ROW(headroom)      \
	ROW(value_profile) \
	ROW(site_slice)

#define SCHEDULERS(ROW) \
	ROW(obstacles)  \
	ROW(seeds)      \
	ROW(maxima)     \
	ROW(samples)    \
	ROW(queue)

#define TECHNIQUES(ROW) STAGES(ROW) FEEDBACKS(ROW) SCHEDULERS(ROW)

#define TECHNIQUE_ID(name) TECHNIQUE_##name,
#define TECHNIQUE_ONE(name) +1

/* The stages come first, then the feedbacks, then the schedulers. */
typedef enum {
	TECHNIQUES(TECHNIQUE_ID) TECHNIQUE_COUNT,
	STAGE_COUNT = 0 STAGES(TECHNIQUE_ONE),
	FEEDBACK_COUNT = 0 FEEDBACKS(TECHNIQUE_ONE),
	SCHEDULER_COUNT = 0 SCHEDULERS(TECHNIQUE_ONE),
	FIRST_FEEDBACK = STAGE_COUNT,
	FIRST_SCHEDULER = FIRST_FEEDBACK + FEEDBACK_COUNT,
} TechniqueId;

#define TECHNIQUE_NAME(name) #name,

static inline const char *technique_name(TechniqueId id)
{
	static const char *const names[] = { TECHNIQUES(TECHNIQUE_NAME) };

	return names[id];
}
