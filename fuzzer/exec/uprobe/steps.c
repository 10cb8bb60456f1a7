/* From the tracker's tables to the kernel's, which know a step by the address that its callee returns to. */
#include "arrays.h"
#include "probes.h"

static void allow_any_return(uint64_t *returns)
{
	memset(returns, 0xff, FAMILY_PAGE / 8);
}

/* Pages are mapped whole, so an address's low bits are the same in the file and in any process. */
static void set_returns(struct family_shared *shared, const Graph *graph, const GArray *steps, unsigned state)
{
	for (unsigned step = 0; step + 1 < steps->len; step++) {
		const GArray *nodes = g_array_index(steps, Step, step).nodes;
		uint64_t *returns = (uint64_t *)shared->returns[state][step];

		for (unsigned i = 0; i < nodes->len; i++) {
			const Probe *call = machine_probe(graph, g_array_index(nodes, NodeId, i));

			if (call && call->kind == PROBE_CALL) {
				unsigned bit = (call->address + call->length) % FAMILY_PAGE;

				returns[bit / 64] |= 1ULL << bit % 64;
			} else if (call && step > 0 && g_array_index(steps, Step, step).direct) {
				/* After a tail call, the callee returns where its caller would have. */
				for (unsigned word = 0; word < FAMILY_PAGE / 64; word++)
					returns[word] |= shared->returns[state][step - 1][word];
			} else {
				allow_any_return(returns);
			}
		}
		if (!g_array_index(steps, Step, step + 1).direct)
			shared->gaps[state] |= 1U << step;
	}
}

static void choose_uretprobes(ProbeSet *set, const GArray *steps)
{
	for (unsigned step = 0; step + 1 < steps->len; step++)
		if (!step_uretprobe_obstacle(set->graph, &g_array_index(steps, Step, step)))
			ARRAY_FOR_EACH(NodeId, node, g_array_index(steps, Step, step).nodes)
				numbers_add(set->returning, set->graph->nodes[*node].function);
}

static void describe_states(ProbeSet *set, const Tracking *tracking, bool with_uretprobes)
{
	struct family_shared *shared = family_shared(set->family);

	memset(shared->returns, 0, sizeof(shared->returns));
	memset(shared->gaps, 0, sizeof(shared->gaps));
	shared->tracker.plan = tracking->plan;
	g_array_set_size(set->returning, 0);
	for (unsigned i = 0; i < tracking->target_count; i++) {
		const TrackedTarget *tracked = &tracking->targets[i];

		for (unsigned order = 0; order < tracked->state_count; order++) {
			const GArray *steps =
				g_array_index(tracked->target->states, TargetState, tracked->state_indexes[order])
					.steps;

			set_returns(shared, set->graph, steps, tracked->first_state + order);
			if (with_uretprobes)
				choose_uretprobes(set, steps);
		}
	}
}

/* No probe is spent on the instruction after a step. */
static void track_node(ProbeSet *set, const Tracking *tracking, NodeProbe node)
{
	struct tracker_event *events = family_shared(set->family)->tracker.events;
	bool enters = false, ends = false;

	for (uint32_t i = node.first_event; i < node.first_event + node.event_count; i++) {
		events[i] = g_array_index(tracking->events, struct tracker_event, i);
		enters |= events[i].kind == TRACKER_ENTER;
		ends |= events[i].kind == TRACKER_DEAD_END;
	}

	ProbePoint *point = enters ? probe_set_step(set, node.node) : ends ? probe_set_last(set, node.node) : NULL;
	if (!point)
		return;
	point->is_tracked = enters;
	point->is_dead_end = ends;
	set->is_near[set->graph->nodes[node.node].function] |= enters;
	probe_set_entry(set, point)->first_event = node.first_event;
	probe_set_entry(set, point)->event_count = node.event_count;
}

void probe_set_track(ProbeSet *set, const Tracking *tracking, bool with_uretprobes)
{
	for (unsigned i = 0; i < set->points->len; i++) {
		ProbePoint *point = &g_array_index(set->points, ProbePoint, i);

		point->is_tracked = point->is_dead_end = false;
		probe_set_entry(set, point)->event_count = 0;
	}
	memset(set->is_near, 0, set->graph->function_count);
	describe_states(set, tracking, with_uretprobes);
	for (unsigned i = 0; i < tracking->probes->len; i++)
		track_node(set, tracking, g_array_index(tracking->probes, NodeProbe, i));
	set->has_new_points = true;
}
