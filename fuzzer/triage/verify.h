/* The test behind a verdict: an input is run in fresh processes of the user's own binary, with no probes. */
#pragma once

#include "fuzzer/exec/input.h"
#include "fuzzer/exec/tracer.h"
#include "fuzzer/output/result.h"

#define REPLAYS 3

typedef struct Verifier Verifier;

Verifier *verifier_new(const Launch *launch, const GPtrArray *targets, GError **error);
void verifier_free(Verifier *verifier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verifier, verifier_free)

/* From now on a match counts only if soundness.h finds no fault with it. */
void verifier_use_tracer(Verifier *verifier, const Graph *graph, Tracer *tracer);

typedef struct {
	unsigned *matches;  /* for each target, the replays that matched it */
	bool matched;	    /* any did */
	bool is_wanted;	    /* from verify_briefly(): it matched a wanted target */
	bool is_unverified; /* no replay could be made */
	const Target *near;
	/* Of the first replay that matched, or else of the first: its reports, which may be none, and its output. */
	GPtrArray *reports;
	GString *output;
} Verification;

void verification_free(Verification *verification);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verification, verification_free)

/* Stops after one replay if that matches none of the targets marked in `wanted`, unless `insist` is set. */
Verification *verify(Verifier *verifier, Input input, const bool *wanted, bool insist, GError **error);

/* One replay, in which a hang gets only a moment, so it confirms nothing. One that cannot be made matches nothing. */
Verification *verify_briefly(Verifier *verifier, Input input, const bool *wanted);

/* The Reports of one replay, with the usual layout of memory or another. */
GPtrArray *verifier_replay(Verifier *verifier, Input input, bool has_other_layout, GError **error);

/* Whether the input still fails at the target's site when the program's memory is laid out in another way. */
bool verifier_holds_elsewhere(Verifier *verifier, Input input, const Target *target);

/* For a service that is gone: judges the output of the run that ended it. */
Verification *verify_as_seen(Verifier *verifier, const GString *output, const bool *wanted);

/* For a target that it matches. */
static inline Verdict verification_verdict(const Verification *verification, size_t target)
{
	if (verification->is_unverified)
		return VERDICT_UNVERIFIED;
	return verification->matches[target] == REPLAYS ? VERDICT_REPRODUCED : VERDICT_FLAKY;
}

/* The symbolised reports in a program's output. */
GPtrArray *verifier_read(Verifier *verifier, const GString *output);
char *verifier_symbolize(Verifier *verifier, const GString *output);

/* Whether one of the reports comes near one of the targets marked in `wanted`, or matches it. */
bool verifier_suspects(const Verifier *verifier, const GPtrArray *reports, const bool *wanted);
