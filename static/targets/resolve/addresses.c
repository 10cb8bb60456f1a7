/* Frames in code that has no lines: their module and offset are all that tells one place in a function from another. */
#include "draft.h"
#include "static/targets/spelling.h"

static const Extent *find_extent(const Graph *graph, const Frame *frame)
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

void resolve_addresses(const Source *source, DraftStack *stack)
{
	const Graph *graph = source->graph;

	ARRAY_FOR_EACH(DraftFrame, draft, stack->frames) {
		const Frame *reported = &draft->frame.reported;
		const Extent *extent = reported->offset && !reported->line ? find_extent(graph, reported) : NULL;
		if (!extent)
			continue;

		const SourceFunction *function = source->of_function[graph->nodes[extent->node].function];
		/* With no build id to go by, another name at this address shows another build. */
		if (reported->function && !reported->build_id && reported->function != function->name)
			continue;
		draft->extent = extent;
		draft->frame.code = (Span){ extent->address, extent->end - extent->address };
	}
	drop_start_up(graph, stack);
}
