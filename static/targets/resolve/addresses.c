/* Frames in code that has no lines: their module and offset are all that tells one place in a function from another. */
#include "draft.h"
#include "static/targets/spelling.h"

static const Extent *find_extent(const Graph *graph, const Frame *frame)
{
	for (uint32_t i = 0; i < graph->module_count; i++) {
		const char *build_id = graph_string(graph, graph->modules[i].build_id);
		Frame module = { .module = graph_string(graph, graph->modules[i].path),
				 .build_id = *build_id ? build_id : NULL };

		if (module_same(frame, &module))
			return machine_extent_at(graph, i, frame->offset);
	}
	return NULL;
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
}
