/* What the files of triage share. */
#pragma once

#include "fuzzer/exec/clock.h"
#include "gate.h"
#include "signature.h"
#include "triage.h"

struct Triage {
	const Launch *launch;
	Verifier *verifier;
	Fuzzer *fuzzer;
	Result *result;
	Folder *folder;
	bool *wanted;	   /* for each target, whether it still needs a reproducer, or a better one */
	GHashTable *known; /* by the signature's hash */
	double started, retrying_time, hanging_time;
	Gate *gate; /* NULL without a base */
};

/* The context of the tests that an input is minimised with. */
typedef struct {
	Triage *triage;
	Signature signature;
	const Testcase *parent; /* of the input, or NULL */
	const bool *open;	/* the targets that it must go on matching */
} Goal;

static inline double triage_time(const Triage *triage)
{
	return clock_now() - triage->started;
}

/* triage.c */

/* A verdict may also come from another job, or from an earlier campaign. */
void triage_update_wanted(Triage *triage);

/* Puts the input among the crashes, and returns its name. */
const char *triage_shelve(Triage *triage, Input input, FaultKind kind, GError **error);

/* refine.c */

/* As short as the time allows, with the same signature. */
GBytes *refine_crash(Input input, Goal goal);

/* As short as some replays allow, and it still matches. */
GBytes *refine_by_replays(Input input, Goal goal);

/* As short as the time allows, and it still matches. It may be longer, or go less far, so that it works on other
 * builds. */
GBytes *refine_reproducer(Input input, Goal goal);

/* reproducers.c */

/* Marks the targets that the verified input does better for than their reproducers, and returns whether there is any.
 */
bool reproducers_find_open(Triage *triage, Input input, const Verification *verification, bool *open);

/* Gives the input to each target marked in `open` that it does at least as well for. */
bool reproducers_record(Triage *triage, Input input, const Verification *verification, const bool *open,
			GError **error);
