/* From source frames to real ones: the nodes of each step, from the site outwards. */
#include "draft.h"
#include "static/targets/target.h"

typedef struct {
	const TargetDraft *draft;
	const DraftStack *stack;
	const GArray *inner; /* NodeId: of the step inside the one being sought, or NULL */
} Search;

/* How well a spot serves as a step, with the weightiest field first. */
typedef struct {
	bool consistent; /* all that it was inlined into is in the stack, or unknown */
	bool apt;	 /* it calls the step inside, or can be the site */
	unsigned frames; /* how many it covers */
} Fit;

static int compare_fits(Fit a, Fit b)
{
	if (a.consistent != b.consistent)
		return a.consistent - b.consistent;
	if (a.apt != b.apt)
		return a.apt - b.apt;
	return (int)a.frames - (int)b.frames;
}

static bool holds_any(const Graph *graph, FunctionId function, const GArray *nodes)
{
	ARRAY_FOR_EACH(NodeId, node, nodes)
		if (graph->nodes[*node].function == function)
			return true;
	return false;
}

static bool calls_into(const Graph *graph, NodeId caller, const GArray *nodes)
{
	SPAN_FOR_EACH(i, graph->nodes[caller].callees)
		if (holds_any(graph, graph->links[i], nodes))
			return true;
	return false;
}

static bool frame_stands_at(const Source *source, const DraftFrame *frame, LocationId location)
{
	return source->of_location[location] == frame->function &&
	       source_is_at(source, location, frame->frame.file, frame->frame.lines);
}

static Fit fit_spot(const Search *search, unsigned index, const LinePlace *spot)
{
	const Source *source = search->draft->source;
	const DraftStack *stack = search->stack;
	Fit fit = { .consistent = true };

	for (LocationId at = spot->location; at != GRAPH_NONE && index + fit.frames < stack->frames->len;
	     at = source_shown(source, source->graph->locations[at].inlined_at)) {
		if (!frame_stands_at(source, draft_frame(stack, index + fit.frames), at)) {
			fit.consistent = false;
			break;
		}
		fit.frames++;
	}
	if (search->inner)
		fit.apt = spot->own && calls_into(source->graph, spot->node, search->inner);
	else if (index == 0)
		fit.apt = spot_fits_site(search->draft, stack->role, spot);
	else
		fit.apt = spot->flags & PLACE_CALL;
	return fit;
}

/* Fills `nodes` with the spots that fit best. */
static Fit find_nodes(const Search *search, unsigned index, GArray *nodes)
{
	const DraftFrame *frame = draft_frame(search->stack, index);
	Fit best = { 0 };

	ARRAY_FOR_EACH(LinePlace, spot, frame->function->spots) {
		if ((search->inner && !(spot->flags & PLACE_CALL)) || !draft_frame_allows(frame, spot->node) ||
		    !frame_stands_at(search->draft->source, frame, spot->location))
			continue;

		Fit fit = fit_spot(search, index, spot);
		int order = compare_fits(fit, best);
		if (order > 0) {
			best = fit;
			g_array_set_size(nodes, 0);
		}
		if (order >= 0)
			numbers_add(nodes, spot->node);
	}
	return best;
}

/* Of a function's copies, such as a template's, keeps those that the step before calls. */
static void keep_called(const Graph *graph, const Step *outer, Step *inner)
{
	g_autoptr(GArray) called = numbers_new();

	ARRAY_FOR_EACH(NodeId, caller, outer->nodes)
		SPAN_FOR_EACH(i, graph->nodes[*caller].callees)
			g_array_append_val(called, graph->links[i]);
	for (unsigned i = inner->nodes->len; i-- > 0 && inner->nodes->len > 1;)
		if (!numbers_contain(called, graph->nodes[g_array_index(inner->nodes, NodeId, i)].function))
			g_array_remove_index(inner->nodes, i);
}

static bool is_borrowed(const Graph *graph, const GArray *nodes)
{
	Span slots = graph->nodes[g_array_index(nodes, NodeId, 0)].slots;

	return slots.count && graph->slots[slots.first].module >= graph->module_count - graph->borrowed_module_count;
}

/* Machine code knows a frame by the address that it returns to, and a callback returns into its library. */
static bool calls_back(const Graph *graph, const GArray *nodes, bool skips_frames)
{
	if (!(graph->flags & GRAPH_MACHINE_CODE))
		return false;
	ARRAY_FOR_EACH(NodeId, node, nodes)
		if (graph->nodes[*node].library_callee != GRAPH_NONE ||
		    (skips_frames && graph->nodes[*node].flags & NODE_CALLS_INDIRECTLY))
			return true;
	return false;
}

GArray *resolve_steps(const TargetDraft *draft, const DraftStack *stack)
{
	GArray *steps = steps_new();
	Search search = { draft, stack, NULL };
	unsigned count = stack->frames->len, adjacent = 0;
	bool has_own_step = false;

	for (unsigned index = 0; index < count && steps->len < STATE_MAX_STEPS;) {
		g_autoptr(GArray) nodes = numbers_new();
		Fit fit = draft_frame(stack, index)->function ? find_nodes(&search, index, nodes) : (Fit){ 0 };

		/* A library that calls the program back is an event loop or its like, which all requests pass. */
		if (!nodes->len || (has_own_step && is_borrowed(draft->graph, nodes))) {
			index++;
			continue;
		}
		if (steps->len)
			g_array_index(steps, Step, 0).direct = fit.apt && !draft_frame(stack, index - 1)->recursion &&
							       !calls_back(draft->graph, nodes, index != adjacent);
		has_own_step |= !is_borrowed(draft->graph, nodes);

		Step step = { g_array_ref(nodes), count - 1 - index, false };
		g_array_prepend_val(steps, step);
		search.inner = step.nodes;
		adjacent = index += fit.frames;
	}
	for (unsigned i = 1; i < steps->len; i++)
		if (g_array_index(steps, Step, i).direct)
			keep_called(draft->graph, &g_array_index(steps, Step, i - 1), &g_array_index(steps, Step, i));
	return steps;
}
