/* What a campaign or a replay found out, and the files that say so. */
#pragma once

#include "targets.h"

typedef enum {
	VERDICT_REPRODUCED,
	VERDICT_FLAKY,
	VERDICT_REACHED,
	VERDICT_NOT_REACHED,
	VERDICT_NO_STATIC_PATH,
	VERDICT_NOT_BUILT,
} Verdict;

static inline bool verdict_is_triggered(Verdict verdict)
{
	return verdict <= VERDICT_FLAKY;
}

static inline const char *verdict_name(Verdict verdict)
{
	static const char *const names[] = { "reproduced",  "flaky",	      "reached",
					     "not-reached", "no-static-path", "not-built" };
	return names[verdict];
}

typedef struct {
	const Target *target;
	Verdict verdict;
	double best_state_score;
	uint64_t hits;	/* runs that got to the site */
	double seconds; /* until it was triggered */
	char *input;	/* the reproducer, relative to the output folder; NULL unless triggered */
	/* How near it came. A frame without a file and a function is unknown. */
	unsigned states_reached;
	Frame furthest_frame, blocking_branch;
} TargetResult;

/* SARIF 2.1.0 with a result for each finding and each report, and the verdict among its properties. */
json_t *sarif_from_results(const TargetResult *results, size_t count);
