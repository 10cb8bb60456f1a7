/* Which instructions are probed, and what their hits say. */
#include "probes.h"

#include "arrays.h"

G_STATIC_ASSERT(REGISTER_NONE == FAMILY_REGISTERS);

ProbeSet *probe_set_new(const Graph *graph, const GPtrArray *targets, bool follows_requests, GError **error)
{
	Family *family = family_new(2 * graph->node_count + 1, follows_requests, error);

	if (!family)
		return NULL;

	ProbeSet *set = g_new(ProbeSet, 1);
	*set = (ProbeSet){
		.family = family,
		.graph = graph,
		.points = g_array_new(FALSE, FALSE, sizeof(ProbePoint)),
		.point_at = { g_new0(uint32_t, graph->node_count), g_new0(uint32_t, graph->node_count) },
		.is_site = g_new0(bool, graph->node_count),
		.is_near = g_new0(bool, graph->function_count),
		.blocks = g_array_new(FALSE, TRUE, sizeof(ProbeBlock)),
		.resting = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.returning = numbers_new(),
	};
	for (unsigned i = 0; i < targets->len; i++) {
		const GArray *sites = target_sites(targets->pdata[i]);

		for (unsigned j = 0; sites && j < sites->len; j++)
			set->is_site[g_array_index(sites, NodeId, j)] = true;
	}
	return set;
}

void probe_set_free(ProbeSet *set)
{
	family_free(set->family);
	g_array_unref(set->points);
	g_array_unref(set->blocks);
	g_array_unref(set->resting);
	g_array_unref(set->returning);
	g_free(set->folder);
	g_free(set->point_at[0]);
	g_free(set->point_at[1]);
	g_free(set->is_site);
	g_free(set->is_near);
	g_free(set);
}

static struct family_operand kernel_operand(Operand operand)
{
	if (operand.kind == OPERAND_MEMORY)
		return (struct family_operand){ operand.value, operand.base, operand.index, operand.scale, true, 0 };
	return (struct family_operand){ .value = operand.value,
					.base = operand.kind == OPERAND_REGISTER ? operand.base : REGISTER_NONE,
					.index = REGISTER_NONE };
}

static void describe_hook(struct family_probe *entry, const Graph *graph, HookId id)
{
	bool is_bytes = graph->hooks[id].kind == HOOK_BYTES;

	entry->hook = id;
	entry->width = graph->hooks[id].width;
	entry->compare_kind = is_bytes ? FAMILY_COMPARES_BYTES : FAMILY_COMPARES_INTEGERS;
	for (unsigned i = 0; i < HOOK_OPERANDS; i++)
		entry->operands[i] = kernel_operand(machine_operands(graph, id)[i]);
}

static ProbePoint *point_of(ProbeSet *set, NodeId node, bool at_start)
{
	const Probe *last = machine_probe(set->graph, node);
	const Probe *place = at_start ? machine_first_probe(set->graph, node) ?: last : last;

	if (!place)
		return NULL;

	bool is_last = last && last->offset == place->offset;
	uint32_t *number = &set->point_at[!is_last][node];
	if (*number)
		return &g_array_index(set->points, ProbePoint, *number - 1);
	*number = g_array_append_vals(set->points, &(ProbePoint){ .node = node, .place = is_last ? last : place }, 1)
			  ->len;

	ProbePoint *point = &g_array_index(set->points, ProbePoint, *number - 1);
	struct family_probe *entry = probe_set_entry(set, point);
	*entry = (struct family_probe){
		.frame_register = point->place->frame_register,
		.frame_offset = point->place->frame_offset,
		.is_tail_call = point->place->kind == PROBE_TAIL_CALL,
		.condition = point->place->kind == PROBE_BRANCH ? point->place->condition : FAMILY_NO_CONDITION,
	};
	if (is_last && set->graph->nodes[node].hooks.count)
		describe_hook(entry, set->graph, set->graph->nodes[node].hooks.first);
	return point;
}

ProbePoint *probe_set_step(ProbeSet *set, NodeId node)
{
	const Probe *last = machine_probe(set->graph, node);
	bool calls = last && (last->kind == PROBE_CALL || last->kind == PROBE_TAIL_CALL);

	/* A fault may come before a site's last instruction, but ASan's comes after the branch of its check. */
	if (last && last->passed != GRAPH_NONE)
		return point_of(set, node, false);
	return point_of(set, node, set->is_site[node] || !calls);
}

ProbePoint *probe_set_last(ProbeSet *set, NodeId node)
{
	return point_of(set, node, false);
}

static void count_comparisons(ProbeSet *set, const bool *is_counted)
{
	const Graph *graph = set->graph;

	for (HookId id = 0; id < graph->hook_count; id++) {
		NodeId node = graph->hooks[id].node;
		ProbePoint *point = is_counted[graph->nodes[node].function] ? point_of(set, node, false) : NULL;

		if (point)
			point->is_counted = true;
	}
}

void probe_set_count(ProbeSet *set, const Instrumentation *instrumentation)
{
	g_autofree bool *is_counted = g_new0(bool, set->graph->function_count);

	for (unsigned i = 0; i < set->points->len; i++) {
		ProbePoint *point = &g_array_index(set->points, ProbePoint, i);

		point->is_counted = false;
		point->site_counter = point->edge_counter = 0;
	}
	for (uint32_t i = 0; i < instrumentation->counter_count; i++) {
		NodeId node = instrumentation->counted[i];
		bool is_site = i < instrumentation->site_count;
		ProbePoint *point = is_site ? probe_set_step(set, node) : point_of(set, node, false);

		if (!point)
			continue;
		is_counted[set->graph->nodes[node].function] = point->is_counted = true;
		if (is_site)
			point->site_counter = i + 1;
		else if (!point->edge_counter)
			point->edge_counter = i + 1;
	}
	count_comparisons(set, is_counted);
	set->has_new_points = true;
}

void probe_set_count_all(ProbeSet *set)
{
	const Graph *graph = set->graph;

	for (NodeId node = 0; node < graph->node_count; node++) {
		bool tells = graph->nodes[node].hooks.count || machine_is_worth_probing(graph, node);
		ProbePoint *last = tells ? point_of(set, node, false) : NULL;

		if (last)
			last->is_counted = true;

		ProbePoint *site = set->is_site[node] ? probe_set_step(set, node) : NULL;
		if (site)
			site->is_counted = true;
	}
	set->has_new_points = true;
}

static void write_counter(FeedbackMaps *feedback, GArray *written, uint32_t counter, uint32_t hits)
{
	if (!hits)
		return;
	feedback->counters[counter] = MIN(hits, UINT8_MAX);
	g_array_append_val(written, counter);
}

void probe_set_read_counters(ProbeSet *set, FeedbackMaps *feedback, GArray *written)
{
	for (unsigned i = 0; i < written->len; i++)
		feedback->counters[g_array_index(written, uint32_t, i)] = 0;
	g_array_set_size(written, 0);
	for (uint32_t i = 0; i < probe_set_touched_count(set); i++) {
		ProbePoint *point = probe_set_touched(set, i);
		const uint32_t *ways = probe_set_entry(set, point)->ways;

		point->ways_seen |= (ways[0] != 0) | (ways[1] != 0) << 1;
		if (point->site_counter)
			write_counter(feedback, written, point->site_counter - 1, ways[0] + ways[1]);
		for (unsigned way = 0; way < 2 && point->edge_counter; way++)
			write_counter(feedback, written, point->edge_counter - 1 + way, ways[way]);
	}
}
