/* Chooses the probes that cost more than they tell, and the moment when it pays to detach them. */
#include "probes.h"

/* Seconds for one hit, where the kernel emulates the instruction and where it steps over it. */
#define EMULATED_COST 1e-6
#define STEPPED_COST 12e-6

/* Seconds for each point of a link that is replaced: attaching the new one, and closing the old. */
#define RELINKING_COST 15e-6

/* Hits that any probe may have between two retirements. */
#define FREE_HITS 2

/* Seconds. A probe that has taken this much of one run would slow down traced runs too much as well. */
#define BANNING_COST 2e-3

/* The least share of the time that is taken to be the program's own, as the costs above are estimates. */
#define LEAST_OWN_SHARE 0.1

typedef struct {
	ProbePoint *point;
	double cost, urge;
} Candidate;

static gint compare_urges(gconstpointer a, gconstpointer b)
{
	const Candidate *x = a, *y = b;

	return (x->urge < y->urge) - (x->urge > y->urge);
}

/*
 * How much a probe still has to tell, next to a branch that has gone both ways. One that has gone one way is not much
 * of a loss either: its other way leads to code whose own probes have never fired, and so are still there.
 */
static double worth(const ProbeSet *set, const ProbePoint *point)
{
	const double one_way = 2, near = 4, step = 8, site = 64;

	if (set->is_site[point->node] && (point->site_counter || point->is_tracked))
		return site;
	if (point->is_tracked || point->is_dead_end)
		return step;
	return (point->ways_seen == 3 ? 1 : one_way) *
	       (set->is_near[set->graph->nodes[point->node].function] ? near : 1);
}

static double cost_of(const ProbePoint *point, uint32_t hits)
{
	return hits * (point->place->emulated ? EMULATED_COST : STEPPED_COST);
}

/* A link is replaced once its retired probes have cost as much as that does: never twice the least possible. */
static void charge_block(ProbeSet *set, const ProbePoint *point, double cost)
{
	unsigned index = (point - (const ProbePoint *)set->points->data) / BLOCK_POINTS;
	ProbeBlock *block = &g_array_index(set->blocks, ProbeBlock, index);

	block->waste += cost;
	if (block->waste > probe_set_block(set, index).count * RELINKING_COST)
		block->is_stale = set->has_stale_links = true;
}

static double last_cost_of(const ProbeSet *set, const ProbePoint *point)
{
	const uint32_t *ways = probe_set_entry(set, point)->ways;

	return cost_of(point, ways[0] + ways[1]);
}

double probe_set_last_cost(const ProbeSet *set)
{
	double cost = 0;

	for (uint32_t i = 0; i < probe_set_touched_count(set); i++)
		cost += last_cost_of(set, probe_set_touched(set, i));
	return cost;
}

void probe_set_ban_hot(ProbeSet *set)
{
	for (uint32_t i = 0; i < probe_set_touched_count(set); i++) {
		ProbePoint *point = probe_set_touched(set, i);
		double cost = last_cost_of(set, point);

		if (cost <= BANNING_COST)
			continue;
		/* Has the recalled probes attached anew, without this one. */
		set->has_stale_links |= !point->is_banned;
		point->is_banned = point->is_retired = true;
		if (point->is_attached)
			charge_block(set, point, cost);
	}
}

static void retire_past(ProbeSet *set, GArray *candidates, double budget)
{
	g_array_sort(candidates, compare_urges);
	for (unsigned i = candidates->len; i-- > 0;) {
		Candidate candidate = g_array_index(candidates, Candidate, i);

		budget -= candidate.cost;
		if (budget >= 0)
			continue;
		candidate.point->is_retired = true;
		charge_block(set, candidate.point, candidate.cost);
	}
}

void probe_set_retire(ProbeSet *set, double elapsed, double overhead)
{
	/* Steps have a budget to themselves, since each find would have to attach the retired ones again. */
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Candidate));
	g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Candidate));
	struct family_probe *entries = family_probes(set->family);
	double total = 0;

	for (unsigned i = 0; i < set->points->len; i++) {
		ProbePoint *point = &g_array_index(set->points, ProbePoint, i);
		uint32_t hits = entries[i].hits ? __atomic_exchange_n(&entries[i].hits, 0, __ATOMIC_RELAXED) : 0;

		if (hits <= FREE_HITS || !point->is_attached)
			continue;

		double cost = cost_of(point, hits);
		total += cost;
		if (point->is_retired)
			charge_block(set, point, cost);
		else
			g_array_append_vals(point->is_tracked || point->is_dead_end ? steps : others,
					    &(Candidate){ point, cost, cost / worth(set, point) }, 1);
	}

	double budget = overhead * MAX(elapsed - total, elapsed * LEAST_OWN_SHARE);
	retire_past(set, steps, budget);
	retire_past(set, others, budget);
}
