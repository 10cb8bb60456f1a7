/*
 * A module is loaded at the start of a page, so a return address keeps its last twelve bits. Each call that ends with
 * those bits suggests a load address. The right one puts every other return address after a call too.
 */
#include "load_address.h"

#include "static/targets/nodes.h"
#include "static/targets/spelling.h"

#define PAGE_BYTES 4096
/* Frames that must fit. One alone fits a few places in any large program. */
#define FRAMES_NEEDED 2
/* The innermost frames that suggest addresses. More than one, since a frame may not say that it is a library's. */
#define ANCHORS_MAX 8

typedef struct {
	const Graph *graph;
	uint32_t module;
	Frame file; /* the module, as a frame names it */
	GArray *frames;
} Search;

static Frame *frame_at(const Search *search, unsigned index)
{
	return &g_array_index(search->frames, Frame, index);
}

/* gdb names the module only if it is a library. */
static bool may_be_in_module(const Search *search, const Frame *frame)
{
	return frame->pc && !frame->line && !frame->offset &&
	       (frame->module ? module_same(frame, &search->file) : search->module == 0);
}

/* The innermost frame, and one that a signal interrupted, stand at an instruction and not after it. */
static bool is_return_address(const Search *search, unsigned index)
{
	const Frame *inner = index ? frame_at(search, index - 1) : NULL;

	return inner && (inner->pc || inner->function);
}

static uint64_t offset_of(const Search *search, unsigned index, uint64_t load)
{
	return frame_at(search, index)->pc - load - is_return_address(search, index);
}

static const NodeExtent *extent_of(const Search *search, unsigned index, uint64_t load)
{
	if (!may_be_in_module(search, frame_at(search, index)))
		return NULL;
	return machine_extent_at(search->graph, search->module, offset_of(search, index, load));
}

static bool makes_tail_call(const Graph *graph, FunctionId function)
{
	SPAN_FOR_EACH(id, graph->functions[function].nodes) {
		const Probe *last = machine_probe(graph, id);

		if (graph->nodes[id].flags & NODE_CALLS && (!last || last->kind != PROBE_CALL))
			return true;
	}
	return false;
}

static bool may_lead_to(const Graph *graph, NodeId caller, NodeId inner)
{
	SPAN_FOR_EACH(i, graph->nodes[caller].callees)
		if (graph->links[i] == graph->nodes[inner].function || makes_tail_call(graph, graph->links[i]))
			return true;
	return false;
}

/* How many frames lie in the module's code, or 0 if one of them cannot stand there. */
static unsigned count_fitting(const Search *search, uint64_t load)
{
	const Graph *graph = search->graph;
	const NodeExtent *inner = NULL;
	unsigned count = 0;

	for (unsigned i = 0; i < search->frames->len; i++) {
		const NodeExtent *extent = extent_of(search, i, load);

		if (extent && is_return_address(search, i) &&
		    (extent->end != frame_at(search, i)->pc - load ||
		     !(graph->nodes[extent->node].flags & NODE_CALLS) ||
		     (inner && !may_lead_to(graph, extent->node, inner->node))))
			return 0;
		count += extent != NULL;
		inner = extent;
	}
	return count;
}

/* false unless one address fits more frames than any other. */
static bool find_load_address(const Search *search, uint64_t *best)
{
	const Graph *graph = search->graph;
	unsigned most = 0, anchors = 0;
	bool tied = false;

	for (unsigned i = 0; i < search->frames->len && anchors < ANCHORS_MAX; i++) {
		if (!may_be_in_module(search, frame_at(search, i)) || !is_return_address(search, i))
			continue;
		anchors++;
		for (const NodeExtent *call = graph->extents; call < graph->extents + graph->extent_count; call++) {
			uint64_t load = frame_at(search, i)->pc - call->end;
			unsigned count = call->module == search->module && load % PAGE_BYTES == 0
						 ? count_fitting(search, load)
						 : 0;

			if (count > most) {
				most = count;
				*best = load;
				tied = false;
			}
			tied |= count == most && load != *best;
		}
	}
	return most >= FRAMES_NEEDED && !tied;
}

static void find_offsets(const Search *search)
{
	uint64_t load = 0;

	if (!find_load_address(search, &load))
		return;
	for (unsigned i = 0; i < search->frames->len; i++) {
		Frame *frame = frame_at(search, i);

		if (!extent_of(search, i, load))
			continue;
		frame->offset = offset_of(search, i, load);
		frame->module = search->file.module;
		frame->build_id = search->file.build_id;
	}
}

void report_find_offsets(Report *report, const Graph *graph)
{
	ARRAY_FOR_EACH(Stack, stack, report->stacks)
		for (uint32_t module = 0; module < graph->module_count; module++)
			find_offsets(&(Search){ graph, module, module_frame(graph, module), stack->frames });
}
