/* Attaches probes, and retires those that cost more than they tell. */
#include "probes.h"
#include "user.h"

/* Spots in one link. Replacing a link takes some 15 microseconds for each. */
#define BLOCK_SPOTS 1024

/* Seconds for one hit, where the kernel emulates the instruction and where it steps over it. */
#define EMULATED_COST 1e-6
#define STEPPED_COST 12e-6

/* Hits that any probe may have between two retirements. */
#define FREE_HITS 2

/* Seconds. A probe that has taken this much of one run would slow down observed runs too much as well. */
#define BANNING_COST 2e-3

/* The least share of the time that is taken to be the program's own, as the costs above are estimates. */
#define LEAST_OWN_SHARE 0.1

typedef bool SpotFilter(const Spot *spot);

static bool is_live(const Spot *spot)
{
	return (spot->is_counted || spot->is_tracked) && !spot->is_retired;
}

static bool is_resting(const Spot *spot)
{
	return ((spot->is_counted && !spot->is_banned) || spot->is_tracked) && spot->is_retired;
}

static bool is_resting_step(const Spot *spot)
{
	return spot->is_tracked && spot->is_retired;
}

static bool attach_module(ProbeSet *set, Span spots, SpotFilter *filter, uint32_t module, GError **error)
{
	g_autofree uint64_t *offsets = g_new(uint64_t, spots.count), *cookies = g_new(uint64_t, spots.count);
	const char *path = graph_string(set->graph, set->graph->modules[module].path);
	size_t count = 0;

	SPAN_FOR_EACH(i, spots) {
		const Spot *spot = &g_array_index(set->spots, Spot, i);

		if (spot->place->module != module || !filter(spot))
			continue;
		offsets[count] = spot->place->offset;
		cookies[count++] = (uint64_t)set->last_link << 32 | i;
	}
	return !count ||
	       uprobes_attach(family_uprobes(set->family), set->last_link, path, offsets, cookies, count, error);
}

/* The new link is in place before the old one goes, so no hit is lost or counted twice. */
static bool replace_link(ProbeSet *set, uint32_t *link, Span spots, SpotFilter *filter, GError **error)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();

	set->last_link++;
	for (uint32_t module = 0; filter && module < set->graph->module_count; module++)
		if (!attach_module(set, spots, filter, module, error))
			return false;
	SPAN_FOR_EACH(i, spots) {
		struct family_probe *entry = &family_probes(set->family)[i];

		if (filter && filter(&g_array_index(set->spots, Spot, i)))
			entry->link = set->last_link;
		else if (entry->link == *link)
			entry->link = 0;
	}
	uprobes_detach_group(family_uprobes(set->family), *link);
	*link = filter ? set->last_link : 0;
	return true;
}

static bool arm_block(ProbeSet *set, unsigned block, bool is_armed, GError **error)
{
	Span spots = { block * BLOCK_SPOTS, MIN(BLOCK_SPOTS, set->spots->len - block * BLOCK_SPOTS) };
	bool differs = false;

	SPAN_FOR_EACH(i, spots) {
		Spot *spot = &g_array_index(set->spots, Spot, i);

		differs |= spot->is_attached != (is_armed && is_live(spot));
		spot->is_attached = is_armed && is_live(spot);
	}
	return !differs || replace_link(set, &g_array_index(set->block_links, uint32_t, block), spots,
					is_armed ? is_live : NULL, error);
}

bool probe_set_arm(ProbeSet *set, Arming arming, GError **error)
{
	static SpotFilter *const recalled[] = { [ARMED_STEPS] = is_resting_step, [ARMED_ALL] = is_resting };

	if (arming == set->arming && !set->has_changed)
		return true;
	g_array_set_size(set->block_links, (set->spots->len + BLOCK_SPOTS - 1) / BLOCK_SPOTS);
	for (unsigned block = 0; block < set->block_links->len; block++)
		if (!arm_block(set, block, arming != ARMED_NONE, error))
			return false;
	if (!replace_link(set, &set->retired_link, (Span){ 0, set->spots->len }, recalled[arming], error))
		return false;
	if (arming == ARMED_NONE)
		uprobes_wait(family_uprobes(set->family));
	family_shared(set->family)->epoch++;
	set->arming = arming;
	set->has_changed = false;
	return true;
}

typedef struct {
	Spot *spot;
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
static double worth(const ProbeSet *set, const Spot *spot)
{
	const double one_way = 2, near = 4, step = 8, site = 64;

	if (set->is_site[spot->node] && (spot->site_counter || spot->is_tracked))
		return site;
	if (spot->is_tracked)
		return step;
	return (spot->ways_seen == 3 ? 1 : one_way) * (set->is_near[set->graph->nodes[spot->node].function] ? near : 1);
}

static double cost_of(const Spot *spot, uint32_t hits)
{
	return hits * (spot->place->emulated ? EMULATED_COST : STEPPED_COST);
}

void probe_set_ban_hot(ProbeSet *set)
{
	const struct family_shared *shared = family_shared(set->family);

	for (uint32_t i = 0; i < MIN(shared->touched_count, FAMILY_TOUCHED); i++) {
		Spot *spot = &g_array_index(set->spots, Spot, shared->touched[i]);
		const uint32_t *ways = probe_set_entry(set, spot)->ways;

		if (!spot->is_banned && cost_of(spot, ways[0] + ways[1]) > BANNING_COST)
			spot->is_banned = spot->is_retired = set->has_changed = true;
	}
}

void probe_set_retire(ProbeSet *set, double elapsed, double overhead)
{
	double total = 0;
	g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
	for (unsigned i = 0; i < set->spots->len; i++) {
		Spot *spot = &g_array_index(set->spots, Spot, i);
		uint32_t hits = __atomic_exchange_n(&probe_set_entry(set, spot)->hits, 0, __ATOMIC_RELAXED);
		double cost = cost_of(spot, hits);

		if (hits <= FREE_HITS || !is_live(spot))
			continue;
		g_array_append_vals(candidates, &(Candidate){ spot, cost, cost / worth(set, spot) }, 1);
		total += cost;
	}
	g_array_sort(candidates, compare_urges);

	double budget = overhead * MAX(elapsed - total, elapsed * LEAST_OWN_SHARE);
	for (unsigned i = 0; i < candidates->len && total > budget; i++) {
		g_array_index(candidates, Candidate, i).spot->is_retired = set->has_changed = true;
		total -= g_array_index(candidates, Candidate, i).cost;
	}
}
