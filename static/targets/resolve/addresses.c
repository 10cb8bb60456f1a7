/* Frames in code that has no lines: their module and offset are all that tells one place in a function from another. */
#include "draft.h"
#include "static/targets/spelling.h"

static const NodeExtent *find_extent(const Graph *graph, const Frame *frame)
{
	for (uint32_t i = 0; i < graph->module_count; i++) {
		Frame module = module_frame(graph, i);

		if (module_same(frame, &module))
			return machine_extent_at(graph, i, frame->offset);
	}
	return NULL;
}

/* Stripped of its name, _start passes for the program's own. */
static void drop_start_up(const Graph *graph, DraftStack *stack)
{
	unsigned count = stack->frames->len;
	const DraftFrame *last = count > 1 ? draft_frame(stack, count - 1) : NULL;

	if (last && last->extent &&
	    node_calls_any(graph, last->extent->node, (const char *[]){ "__libc_start_main", NULL }))
		g_array_set_size(stack->frames, count - 1);
}

static bool has_function_named(const Source *source, const char *name)
{
	for (unsigned i = 0; i < source->functions->len; i++)
		if (((const SourceFunction *)source->functions->pdata[i])->name == name)
			return true;
	return false;
}

/* Another name may be an alias. It is not if it stands elsewhere, and with no build id it may be another build's. */
static bool name_contradicts(const Source *source, const Frame *reported, const SourceFunction *at_address)
{
	return reported->function && reported->function != at_address->name &&
	       (!reported->build_id || has_function_named(source, reported->function));
}

void resolve_addresses(const Source *source, DraftStack *stack)
{
	const Graph *graph = source->graph;

	ARRAY_FOR_EACH(DraftFrame, draft, stack->frames) {
		const Frame *reported = &draft->frame.reported;
		const NodeExtent *extent = reported->offset && !reported->line ? find_extent(graph, reported) : NULL;
		if (!extent)
			continue;

		const SourceFunction *function = source->of_function[graph->nodes[extent->node].function];
		if (name_contradicts(source, reported, function))
			continue;
		draft->extent = extent;
		draft->frame.code = (Span){ extent->address, extent->end - extent->address };
	}
	drop_start_up(graph, stack);
}
