#include "prospects.h"

#include "machine.h"
#include "static/targets/nodes.h"

static bool is_shown(const Prospects *prospects, const Frame *frame)
{
	/* The graph holds each string once, so two offsets name a function. */
	const char *strings = prospects->graph->strings;
	void *key = GSIZE_TO_POINTER((size_t)(frame->file - strings) << 32 | (size_t)(frame->function - strings));
	void *shown;

	if (!g_hash_table_lookup_extended(prospects->shown, key, NULL, &shown)) {
		shown = GINT_TO_POINTER(frame_is_program(frame));
		g_hash_table_insert(prospects->shown, key, shown);
	}
	return shown;
}

/* Bit `frame_count` is set once the site has been read, and stays: a library or a hidden frame may hold the crash. */
static FrameProgress read_frame(const Prospects *prospects, const Frame *frame, FrameProgress progress)
{
	FrameProgress next = progress & (PROGRESS_NONE | 1 << prospects->frame_count);

	for (unsigned i = 0; i < prospects->frame_count; i++) {
		if (!(progress & 1 << i))
			continue;
		if (target_frame_accepts(&prospects->frames[i], frame))
			next |= 2 << i;
		if (i > 0 && (target_frame_hides(&prospects->frames[i - 1], frame) || !is_shown(prospects, frame)))
			next |= 1 << i;
	}
	return next;
}

static FrameProgress read_location(const Prospects *prospects, LocationId location, FrameProgress progress)
{
	if (location == GRAPH_NONE)
		return progress;

	Frame frame = location_frame(prospects->graph, location);
	progress = read_location(prospects, prospects->graph->locations[location].inlined_at, progress);
	return read_frame(prospects, &frame, progress);
}

static bool may_be_tail_call(const Graph *graph, NodeId node)
{
	if (!(graph->flags & GRAPH_MACHINE_CODE))
		return false;

	const Probe *last = machine_probe(graph, node);
	return !last || last->kind != PROBE_CALL;
}

FrameProgress prospects_call(const Prospects *prospects, NodeId node, FrameProgress progress)
{
	const Graph *graph = prospects->graph;
	LocationId location = node_call_location(graph, node);

	/* A tail call takes its frame off the stack, unless a debugger puts it back. */
	if (location != GRAPH_NONE)
		return read_location(prospects, location, progress) | (may_be_tail_call(graph, node) ? progress : 0);
	if (graph->functions[graph->nodes[node].function].flags & FUNCTION_OUTSIDE)
		return progress;
	/* A call with no location takes the line of whatever code comes before it, so it may be any frame. */
	return progress | progress << 1;
}

/* For each location, whether the site's frame is among its frames. This spares most from being read in full. */
static bool *locations_in_site(const Prospects *prospects)
{
	const Graph *graph = prospects->graph;
	bool *in_site = g_new0(bool, graph->location_count);
	bool *is_site = g_new(bool, graph->location_count);

	for (LocationId id = 0; id < graph->location_count; id++) {
		Frame frame = location_frame(graph, id);

		is_site[id] = target_frame_accepts(&prospects->frames[prospects->frame_count - 1], &frame);
	}
	for (LocationId id = 0; id < graph->location_count; id++)
		for (LocationId at = id; at != GRAPH_NONE && !in_site[id]; at = graph->locations[at].inlined_at)
			in_site[id] = is_site[at];
	g_free(is_site);
	return in_site;
}

static void find_sites(Prospects *prospects)
{
	const Graph *graph = prospects->graph;
	g_autofree bool *in_site = locations_in_site(prospects);

	for (NodeId node = 0; node < graph->node_count; node++) {
		SPAN_FOR_EACH(i, graph->nodes[node].places) {
			LocationId location = graph->places[i].location;

			for (unsigned bit = 0; in_site[location] && bit < prospects->frame_count; bit++)
				if (read_location(prospects, location, 1 << bit) & 1 << prospects->frame_count)
					prospects->site[node] |= 1 << bit;
		}
	}
}

static void add_hope(Prospects *prospects, NodeId node, FrameProgress progress, GArray *work)
{
	if (progress & ~prospects->hopeful[node]) {
		prospects->hopeful[node] |= progress;
		g_array_append_val(work, node);
	}
}

static void spread_from(Prospects *prospects, NodeId node, GArray *work)
{
	static const char *const jump_targets[] = { "setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", NULL };
	const Graph *graph = prospects->graph;
	const Function *function = &graph->functions[graph->nodes[node].function];
	FrameProgress hopeful = prospects->hopeful[node];

	SPAN_FOR_EACH(i, graph->nodes[node].predecessors)
		add_hope(prospects, graph->links[i], hopeful, work);
	/* A signal handler can jump back from anywhere, and not only from the calls that the edges show. */
	if (node_calls_any(graph, node, jump_targets))
		SPAN_FOR_EACH(other, function->nodes)
			add_hope(prospects, other, hopeful, work);
	if (node != function->nodes.first)
		return;
	SPAN_FOR_EACH(i, function->callers) {
		NodeId caller = graph->links[i];

		for (unsigned bit = 0; bit < prospects->frame_count; bit++)
			if (!(prospects->hopeful[caller] & 1 << bit) &&
			    prospects_call(prospects, caller, 1 << bit) & hopeful)
				add_hope(prospects, caller, 1 << bit, work);
	}
}

/* Any line of one recursing function: all of them must be on the stack. */
static void expect_recursion(Prospects *prospects, const Target *target)
{
	static GArray no_lines;
	const TargetFrame *site = target_site_frame(target);

	if (!g_ptr_array_find(target->recursing, site->function, NULL))
		return;
	prospects->frames[0] = *site;
	prospects->frames[0].lines = &no_lines;
	prospects->frame_count = 1;
}

/* The innermost run of compared frames that resolved. Leaving the others out only widens what may match. */
static void expect_compared(Prospects *prospects, const GArray *compared)
{
	unsigned first = 0, end;

	while (first < compared->len && g_array_index(compared, TargetFrame, first).resolution == FRAME_UNRESOLVED)
		first++;
	for (end = first; end < compared->len; end++)
		if (g_array_index(compared, TargetFrame, end).resolution == FRAME_UNRESOLVED)
			break;
	while (end > first)
		prospects->frames[prospects->frame_count++] = g_array_index(compared, TargetFrame, --end);
}

/* With no frames if the target's rule is not one that the graph can rule anything out for. */
static Prospects expected_of(const Graph *graph, const Target *target)
{
	Prospects expected = { .graph = graph };

	if (!target->report)
		expected.frames[expected.frame_count++] = *target_site_frame(target);
	else if (target->report->kind == FAULT_STACK_EXHAUSTION)
		expect_recursion(&expected, target);
	else if (target->report->kind != FAULT_LEAK && target->report->kind != FAULT_DATA_RACE)
		expect_compared(&expected, target->compared);
	return expected;
}

static Prospects *allocate(Prospects expected)
{
	expected.hopeful = g_new0(FrameProgress, expected.graph->node_count);
	expected.site = g_new0(FrameProgress, expected.graph->node_count);
	expected.shown = g_hash_table_new(NULL, NULL);
	return g_memdup2(&expected, sizeof(expected));
}

static void spread_from_sites(Prospects *prospects)
{
	g_autoptr(GArray) work = numbers_new();

	for (NodeId node = 0; node < prospects->graph->node_count; node++)
		add_hope(prospects, node, prospects->site[node], work);
	while (work->len)
		spread_from(prospects, numbers_pop(work), work);
}

Prospects *prospects_new(const Graph *graph, const Target *target)
{
	Prospects expected = expected_of(graph, target);

	if (!expected.frame_count)
		return NULL;

	Prospects *prospects = allocate(expected);
	find_sites(prospects);
	spread_from_sites(prospects);
	return prospects;
}

/* Line 0 stands for the frames that accept any line. */
static void index_by_line(GHashTable *index, unsigned line, const TargetFrame *frame)
{
	GArray *frames = g_hash_table_lookup(index, GUINT_TO_POINTER(line));

	if (!frames) {
		frames = g_array_new(false, false, sizeof(TargetFrame));
		g_hash_table_insert(index, GUINT_TO_POINTER(line), frames);
	}
	g_array_append_val(frames, *frame);
}

static bool any_accepts(GHashTable *index, unsigned line, const Frame *actual)
{
	const GArray *frames = g_hash_table_lookup(index, GUINT_TO_POINTER(line));

	for (unsigned i = 0; frames && i < frames->len; i++)
		if (target_frame_accepts(&g_array_index(frames, TargetFrame, i), actual))
			return true;
	return false;
}

/* Marks the nodes that have one of the indexed frames among theirs, and those that the targets were resolved to. */
static void find_indexed_sites(Prospects *prospects, GHashTable *index, const GPtrArray *targets)
{
	const Graph *graph = prospects->graph;
	g_autofree bool *is_site = g_new(bool, graph->location_count);

	for (LocationId id = 0; id < graph->location_count; id++) {
		Frame frame = location_frame(graph, id);

		is_site[id] = any_accepts(index, frame.line, &frame) || any_accepts(index, 0, &frame);
	}
	for (NodeId node = 0; node < graph->node_count; node++)
		SPAN_FOR_EACH(i, graph->nodes[node].places)
			for (LocationId at = graph->places[i].location; at != GRAPH_NONE;
			     at = graph->locations[at].inlined_at)
				prospects->site[node] |= is_site[at] ? PROGRESS_NONE : 0;
	for (unsigned i = 0; i < targets->len; i++)
		ARRAY_FOR_EACH(NodeId, node, target_sites(targets->pdata[i]))
			prospects->site[*node] = PROGRESS_NONE;
}

Prospects *prospects_of_sites(const Graph *graph, const GPtrArray *targets)
{
	g_autoptr(GHashTable) index = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	Prospects any = { .graph = graph, .frame_count = 1 };

	for (unsigned i = 0; i < targets->len; i++) {
		Prospects expected = expected_of(graph, targets->pdata[i]);

		if (!expected.frame_count)
			return NULL;
		any.frames[0] = expected.frames[expected.frame_count - 1];
		ARRAY_FOR_EACH(unsigned, line, any.frames[0].lines)
			index_by_line(index, *line, &any.frames[0]);
		if (!any.frames[0].lines->len)
			index_by_line(index, 0, &any.frames[0]);
	}

	Prospects *prospects = allocate(any);
	find_indexed_sites(prospects, index, targets);
	spread_from_sites(prospects);
	return prospects;
}

void prospects_free(Prospects *prospects)
{
	g_free(prospects->hopeful);
	g_free(prospects->site);
	g_hash_table_unref(prospects->shown);
	g_free(prospects);
}
