/* Says what stops an input short of a target, or what makes a reproducer fail, in source lines and input bytes. */
#pragma once

#include "fuzzer/exec/tracer.h"
#include "listing.h"
#include "verify.h"

/* All borrowed. */
typedef struct {
	const Plan *plan;
	Tracer *tracer; /* started with `tracking` */
	const Tracking *tracking;
	Verifier *verifier;
	Listing *listing;
	double seconds; /* for each search of the bytes that matter */
	GError **error; /* once it is set, the functions below return at once with what they have */
} Explainer;

/* The one of `inputs` (GBytes, the latest last) that comes nearest to the target's fault. NULL if there is none. */
GBytes *explain_choose_input(const Explainer *explainer, const Target *target, const GPtrArray *inputs);

/*
 * An object of result.json's "explanation", for an input that does not reproduce the target. The comparison that it
 * names is one that none of the `others` gets past, if there is such a one. They may be NULL.
 */
json_t *explain_miss(const Explainer *explainer, const Target *target, GBytes *input, const GPtrArray *others);

/* The same for one that does. */
json_t *explain_reproducer(const Explainer *explainer, GBytes *input);

/* A short form of an input that comes as near to failing at the target's site. */
GBytes *explain_shorten(const Explainer *explainer, const Target *target, GBytes *input);
