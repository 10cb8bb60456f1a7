/*
 * Keeps a run that takes a new edge, or takes one a new number of times (AFL's buckets).
 *
 * Most of a program's functions may run before a target, so leaving out the others saves little. Selective coverage
 * therefore goes further while the fuzzer exploits: away from the targets only an edge's first hit is news.
 */
#include "fuzzer/core/fuzzer.h"

typedef struct {
	uint32_t count;
	uint8_t *seen[TIER_COUNT]; /* for each counter, a bit for each bucket that it has been in */
	bool *ignores_buckets;	   /* for each counter; holds in TIER_ALL only */
} Edges;

static void init(void *self, Fuzzer *fuzzer)
{
	Edges *edges = self;

	edges->count = MIN(fuzzer->direction.layout->counted->len, CHANNEL_MAX_COUNTERS);
	edges->ignores_buckets = g_new0(bool, edges->count);
	for (unsigned tier = 0; tier < TIER_COUNT; tier++)
		edges->seen[tier] = g_malloc0(edges->count);
}

static void clear(void *self)
{
	Edges *edges = self;

	g_free(edges->ignores_buckets);
	for (unsigned tier = 0; tier < TIER_COUNT; tier++)
		g_free(edges->seen[tier]);
}

static void instrument(G_GNUC_UNUSED void *self, G_GNUC_UNUSED Fuzzer *fuzzer, InstrumentationPlan *plan)
{
	plan->counts_edges = true;
}

/* The buckets that are no news. */
static uint8_t known_buckets(const Edges *edges, unsigned tier, uint32_t counter)
{
	uint8_t seen = edges->seen[tier][counter];

	return seen && tier == TIER_ALL && edges->ignores_buckets[counter] ? UINT8_MAX : seen;
}

static void refresh(void *self, Fuzzer *fuzzer)
{
	Edges *edges = self;
	const Direction *direction = &fuzzer->direction;
	Channel *channel = executor_channel(fuzzer->runner->executor);
	bool is_selective = fuzzer->config->techniques.selective_coverage && !direction_is_loose(direction);

	for (uint32_t i = 0; i < edges->count; i++) {
		NodeId node = g_array_index(direction->layout->counted, NodeId, i);

		edges->ignores_buckets[i] = is_selective && !direction_is_near(direction, node);
		for (unsigned tier = 0; tier < TIER_COUNT; tier++)
			channel->seen[tier].counters[i] = known_buckets(edges, tier, i);
	}
}

static bool is_interesting(void *self, Fuzzer *fuzzer, Execution *execution)
{
	Edges *edges = self;
	Channel *channel = executor_channel(fuzzer->runner->executor);
	bool is_new = false;

	FOR_EACH_HIT(i, execution->maps, fuzzer->runner->counter_count) {
		uint8_t bucket = counter_bucket(execution->maps->counters[i]);

		is_new |= bucket & ~known_buckets(edges, execution->tier, i);
		fuzzer->edge_count += bucket && !edges->seen[TIER_ALL][i];
		for (unsigned tier = 0; tier <= execution->tier; tier++) {
			edges->seen[tier][i] |= bucket;
			channel->seen[tier].counters[i] = known_buckets(edges, tier, i);
		}
	}
	return is_new;
}

const FeedbackOps feedback_edges = {
	.common = { .size = sizeof(Edges), .init = init, .clear = clear, .refresh = refresh },
	.instrument = instrument,
	.is_interesting = is_interesting,
};
