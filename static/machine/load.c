/* graph_from_machine_code(), and the questions that only such a graph answers. */
#include "blocks.h"
#include "static/graph/cache.h"
#include "static/graph/linkage.h"

#include <stdlib.h>

/* Of the code that the compiler adds to every module, with no rules. It outweighs the rest of a tiny library. */
#define START_UP_BYTES 256

/* Some hand-written code has none in any program, so half will do. */
static bool has_unwind_tables(const Image *image)
{
	Unwind *unwind = unwind_read(image);
	uint64_t covered = 0;

	ARRAY_FOR_EACH(AddressRange, range, unwind->ranges)
		if (!is_plt(image_section_at(image, range->address)))
			covered += range->end - range->address;
	unwind_free(unwind);
	return 2 * covered + START_UP_BYTES >= binary_section(image->binary, ".text").size;
}

static void note_losses(const Image *image)
{
	if (!image->has_lines && image->has_symbols)
		note("%s has no line numbers: a frame matches anywhere in its function, inlined functions are unknown, "
		     "and lines cannot be targets; install its debug package, or build it with -g",
		     image->name);
	else if (!image->has_lines)
		note("%s is stripped: frames resolve only by an exported name or by address, and lines cannot be "
		     "targets; install its debug package for more",
		     image->name);
	if (!has_unwind_tables(image))
		note("%s has no .eh_frame for most of its code: stacks cannot be followed there, no run is ended "
		     "early, "
		     "and a function with "
		     "no symbol is found only if it is called or pointed to; use a build with "
		     "-fasynchronous-unwind-tables",
		     image->name);
}

static int compare_extents(const void *a, const void *b)
{
	const NodeExtent *left = a, *right = b;

	if (left->module != right->module)
		return left->module < right->module ? -1 : 1;
	return (left->address >= right->end) - (right->address >= left->end);
}

static Graph *build(const Program *program, const GPtrArray *images, GError **error)
{
	g_autoptr(Builder) builder = graph_builder_new();
	g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func((GDestroyNotify)code_free);
	g_autoptr(GArray) calls = g_array_new(false, false, sizeof(CallSite));

	builder->flags = GRAPH_MACHINE_CODE;
	for (unsigned i = 0; i < images->len; i++) {
		const Image *image = images->pdata[i];
		Code *code = code_read(image, i);

		g_ptr_array_add(modules, code);
		if (i == 0 && !code->parts->len) {
			fail(error,
			     "%s has no section of code, so it may be packed or a debug file; name the plain program",
			     image->binary->path);
			return NULL;
		}
		linkage_add_module(builder, image->binary);
		read_lines(builder, code);
		add_functions(builder, code, calls);
		add_flows(builder, code);
		if (!has_unwind_tables(image))
			builder->flags |= GRAPH_INCOMPLETE;
	}
	linkage_read(builder, program);
	link_calls(builder, modules, calls);
	g_array_sort(builder->tables[TABLE_EXTENTS], compare_extents);
	return builder_finish(builder);
}

Graph *graph_from_machine_code(const Program *program, GError **error)
{
	g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
	g_autoptr(GString) variant = g_string_new("machine code");

	for (unsigned i = 0; i < program->modules->len; i++) {
		Image *image = image_open(program->modules->pdata[i], error);

		if (!image)
			return NULL;
		g_ptr_array_add(images, image);
		note_losses(image);
		/* Installing a debug package changes the graph and not the build id. */
		g_string_append_printf(variant, " %d%d", image->has_lines, image->has_symbols);
	}

	g_autofree char *key = graph_cache_key(program, variant->str);
	Graph *graph = graph_cache_read(key);
	if (!graph && (graph = build(program, images, error)))
		graph_cache_write(key, graph);
	if (graph)
		graph->borrowed_module_count = program->borrowed_module_count;
	return graph;
}

static const Probe *probe_of(const Graph *graph, NodeId node, unsigned which)
{
	const Probe *probe = &graph->probes[node * PROBES_PER_NODE + which];

	return probe->offset ? probe : NULL;
}

const Probe *machine_probe(const Graph *graph, NodeId node)
{
	return probe_of(graph, node, PROBE_OF_LAST);
}

const Probe *machine_first_probe(const Graph *graph, NodeId node)
{
	return probe_of(graph, node, PROBE_OF_FIRST);
}

bool machine_is_worth_probing(const Graph *graph, NodeId node)
{
	const Probe *probe = machine_probe(graph, node);
	Span before = graph->nodes[node].predecessors;

	return probe && ((probe->kind == PROBE_BRANCH && probe->passed == GRAPH_NONE) || !before.count ||
			 graph->nodes[graph->links[before.first]].successors.count > 2);
}

const Operand *machine_operands(const Graph *graph, HookId hook)
{
	return &graph->operands[(size_t)hook * HOOK_OPERANDS];
}

const NodeExtent *machine_extent_at(const Graph *graph, uint32_t module, uint64_t address)
{
	NodeExtent byte = { address, address + 1, module, GRAPH_NONE };

	return address < UINT32_MAX ? bsearch(&byte, graph->extents, graph->extent_count, sizeof(byte), compare_extents)
				    : NULL;
}
