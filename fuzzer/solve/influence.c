#include "influence.h"

#include "arrays.h"
#include "fuzzer/mutator/draft.h"
#include "rng.h"

/* The first two flip every bit between them. A parser of numbers takes no notice of a range without digits. */
typedef enum {
	CHANGE_SOME_BITS,
	CHANGE_OTHER_BITS,
	CHANGE_TO_DIGITS,
	CHANGE_COUNT,
} Change;

typedef enum {
	EFFECT_NONE,
	EFFECT_LOST,
	EFFECT_HOT,
} RangeEffect;

typedef struct {
	Evaluator *evaluator;
	Reading usual;
	unsigned last_run;
	bool is_hasty;
	GArray *lost; /* Extent: ranges that are yet to be split */
	Influence found;
} Prober;

/* Neighbours get different bits, or a change to both sides of an xor would cancel. A digit stays one at first. */
static uint8_t changed(uint8_t byte, size_t offset, Change change)
{
	uint64_t random = rng_next(&(Rng){ offset });
	uint8_t bits = g_ascii_isdigit(byte) ? 1 : 1 + random % (UINT8_MAX - 1);

	if (change == CHANGE_TO_DIGITS)
		return '1' + random % 9;
	return byte ^ (change == CHANGE_SOME_BITS ? bits : ~bits);
}

/* Leaves the change in the base. */
static Reading read_changed(const Prober *prober, Extent range, Change change)
{
	uint8_t *bytes = prober->evaluator->base->data;

	for (size_t i = range.start; i < range.start + range.length; i++)
		bytes[i] = changed(bytes[i], i, change);
	return evaluator_read(prober->evaluator, &prober->evaluator->request->goal, NULL);
}

static bool is_usual(const Prober *prober, Reading reading)
{
	return reading.left == prober->usual.left && reading.right == prober->usual.right;
}

/* `change` gets the one that showed the range to be hot. */
static RangeEffect try_range(const Prober *prober, Extent range, Change *change)
{
	uint8_t *bytes = prober->evaluator->base->data + range.start;
	g_autofree uint8_t *saved = g_memdup2(bytes, range.length);

	for (*change = 0; *change < (prober->is_hasty ? 1 : CHANGE_COUNT); ++*change) {
		Reading reading = read_changed(prober, range, *change);

		memcpy(bytes, saved, range.length);
		if (!reading.is_seen || !is_usual(prober, reading))
			return reading.is_seen ? EFFECT_HOT : EFFECT_LOST;
	}
	return EFFECT_NONE;
}

static void adopt(Prober *prober, Extent range, Change change)
{
	uint8_t *bytes = prober->evaluator->base->data + range.start;
	g_autofree uint8_t *saved = g_memdup2(bytes, range.length);
	Reading reading = read_changed(prober, range, change);

	if (reading.is_seen)
		prober->usual = reading;
	else
		memcpy(bytes, saved, range.length);
}

static bool has_stopped(const Prober *prober)
{
	return evaluator_has_stopped(prober->evaluator) || prober->evaluator->runs >= prober->last_run;
}

static Extent half_of(Extent range, unsigned which)
{
	size_t first = range.length / 2;

	return which ? (Extent){ range.start + first, range.length - first } : (Extent){ range.start, first };
}

static bool probe(Prober *prober, Extent range);

static bool probe_halves(Prober *prober, Extent range)
{
	bool first = probe(prober, half_of(range, 0)), second = probe(prober, half_of(range, 1));

	return first || second;
}

/* Follows hot ranges at once, and leaves the others for later. Returns whether the range made a difference. */
static bool probe(Prober *prober, Extent range)
{
	Change change = 0;
	RangeEffect effect = has_stopped(prober) ? EFFECT_LOST : try_range(prober, range, &change);
	uint32_t offset = range.start;

	if (effect == EFFECT_NONE || has_stopped(prober))
		return effect != EFFECT_NONE;
	if (range.length == 1) {
		uint8_t byte = prober->evaluator->base->data[offset];

		g_array_append_val(effect == EFFECT_HOT ? prober->found.hot : prober->found.fragile, offset);
		if (effect == EFFECT_HOT && !prober->is_hasty && !g_ascii_isdigit(byte) &&
		    g_ascii_isdigit(changed(byte, offset, change)))
			adopt(prober, range, change);
	} else if (effect == EFFECT_LOST) {
		g_array_append_val(prober->lost, range);
	} else if (!probe_halves(prober, range) && !prober->is_hasty) {
		/* Each half hides the other, as two factors of 0 do. */
		adopt(prober, half_of(range, 0), change);
		probe(prober, half_of(range, 1));
		adopt(prober, half_of(range, 1), change);
		probe(prober, half_of(range, 0));
	}
	return true;
}

Influence influence_find(Evaluator *evaluator, unsigned max_runs, bool is_hasty)
{
	const Goal *goal = &evaluator->request->goal;
	g_autoptr(GArray) lost = g_array_new(false, false, sizeof(Extent));
	Prober prober = { .evaluator = evaluator,
			  .usual = evaluator_read(evaluator, goal, NULL),
			  .last_run = evaluator->runs + max_runs,
			  .is_hasty = is_hasty,
			  .lost = lost,
			  .found = { numbers_new(), numbers_new(), false } };

	if (prober.usual.is_seen && evaluator->base->len && is_usual(&prober, evaluator_read(evaluator, goal, NULL)))
		probe(&prober, (Extent){ 0, evaluator->base->len });
	for (unsigned i = 0; i < lost->len && !has_stopped(&prober); i++)
		probe_halves(&prober, g_array_index(lost, Extent, i));
	prober.found.is_complete = !has_stopped(&prober);
	return prober.found;
}

void influence_clear(Influence *influence)
{
	g_array_unref(influence->hot);
	g_array_unref(influence->fragile);
}
