#include "storage.h"

#include "flows.h"
#include "machine.h"

#include <string.h>
#include <xxhash.h>

typedef struct {
	uint64_t checksum; /* of all that follows it */
	uint32_t flags;
	uint32_t counts[TABLE_COUNT];
} Header;

static const size_t element_sizes[TABLE_COUNT] = {
	[TABLE_CONSTANTS] = sizeof(uint64_t),
	[TABLE_MODULES] = sizeof(Module),
	[TABLE_FUNCTIONS] = sizeof(Function),
	[TABLE_NODES] = sizeof(Node),
	[TABLE_HOOKS] = sizeof(Hook),
	[TABLE_LOCATIONS] = sizeof(Location),
	[TABLE_PLACES] = sizeof(Place),
	[TABLE_SLOTS] = sizeof(Slot),
	[TABLE_LINKS] = sizeof(uint32_t),
	[TABLE_TOKENS] = sizeof(Span),
	[TABLE_REGISTRATIONS] = sizeof(Registration),
	[TABLE_STRINGS] = sizeof(char),
	[TABLE_OPERANDS] = sizeof(Operand),
	[TABLE_PROBES] = sizeof(Probe),
	[TABLE_EXTENTS] = sizeof(NodeExtent),
	[TABLE_DEFINITIONS] = sizeof(Definition),
	[TABLE_CONDITIONS] = sizeof(Condition),
};

GArray *storage_table_new(Table table)
{
	return g_array_new(false, true, element_sizes[table]);
}

/* Fills in where each table starts, and returns the size of the whole. */
static size_t lay_out(const Header *header, size_t offsets[TABLE_COUNT])
{
	size_t size = sizeof(*header);

	for (Table table = 0; table < TABLE_COUNT; table++) {
		offsets[table] = size;
		size += header->counts[table] * element_sizes[table];
	}
	return size;
}

static uint64_t checksum_of(const Header *header, size_t size)
{
	return XXH3_64bits(&header->checksum + 1, size - sizeof(header->checksum));
}

GBytes *storage_pack(GArray *const tables[TABLE_COUNT], uint32_t flags)
{
	Header counts = { .flags = flags };
	size_t offsets[TABLE_COUNT];

	for (Table table = 0; table < TABLE_COUNT; table++)
		counts.counts[table] = tables[table]->len;

	size_t size = lay_out(&counts, offsets);
	Header *header = g_malloc(size);
	*header = counts;
	for (Table table = 0; table < TABLE_COUNT; table++)
		if (tables[table]->len)
			memcpy((char *)header + offsets[table], tables[table]->data,
			       tables[table]->len * element_sizes[table]);
	header->checksum = checksum_of(header, size);
	return g_bytes_new_take(header, size);
}

Graph *storage_unpack(GBytes *storage)
{
	size_t size, offsets[TABLE_COUNT];
	const void *base = g_bytes_get_data(storage, &size);
	const Header *header = base;

	if (size < sizeof(*header) || lay_out(header, offsets) != size || checksum_of(header, size) != header->checksum)
		return NULL;

	Graph graph = {
		.flags = header->flags,
		.module_count = header->counts[TABLE_MODULES],
		.function_count = header->counts[TABLE_FUNCTIONS],
		.node_count = header->counts[TABLE_NODES],
		.hook_count = header->counts[TABLE_HOOKS],
		.location_count = header->counts[TABLE_LOCATIONS],
		.modules = base + offsets[TABLE_MODULES],
		.functions = base + offsets[TABLE_FUNCTIONS],
		.nodes = base + offsets[TABLE_NODES],
		.hooks = base + offsets[TABLE_HOOKS],
		.locations = base + offsets[TABLE_LOCATIONS],
		.places = base + offsets[TABLE_PLACES],
		.slots = base + offsets[TABLE_SLOTS],
		.links = base + offsets[TABLE_LINKS],
		.constants = base + offsets[TABLE_CONSTANTS],
		.tokens = base + offsets[TABLE_TOKENS],
		.strings = base + offsets[TABLE_STRINGS],
		.registrations = base + offsets[TABLE_REGISTRATIONS],
		.registration_count = header->counts[TABLE_REGISTRATIONS],
		.definitions = base + offsets[TABLE_DEFINITIONS],
		.conditions = base + offsets[TABLE_CONDITIONS],
		.definition_count = header->counts[TABLE_DEFINITIONS],
		.condition_count = header->counts[TABLE_CONDITIONS],
		.probes = base + offsets[TABLE_PROBES],
		.operands = base + offsets[TABLE_OPERANDS],
		.extents = base + offsets[TABLE_EXTENTS],
		.extent_count = header->counts[TABLE_EXTENTS],
		.storage = g_bytes_ref(storage),
	};
	return g_memdup2(&graph, sizeof(graph));
}

void graph_free(Graph *graph)
{
	if (!graph)
		return;
	g_bytes_unref(graph->storage);
	g_clear_pointer(&graph->grown_links, g_array_unref);
	g_free(graph);
}

static uint32_t links_in_use(const Graph *graph)
{
	uint32_t end = 0;

	for (NodeId id = 0; id < graph->node_count; id++) {
		const Node *node = &graph->nodes[id];
		const Span spans[] = { node->successors, node->predecessors, node->callees,
				       graph->functions[node->function].callers };
		for (size_t i = 0; i < G_N_ELEMENTS(spans); i++)
			end = MAX(end, spans[i].first + spans[i].count);
	}
	return end;
}

/* Moves the span to the end of the links, where it has room for one more. */
static void extend_span(GArray *links, Span *span, uint32_t link)
{
	Span moved = { links->len, span->count + 1 };

	SPAN_FOR_EACH(i, *span) {
		uint32_t old = g_array_index(links, uint32_t, i);
		g_array_append_val(links, old);
	}
	g_array_append_val(links, link);
	*span = moved;
}

void graph_add_call(Graph *graph, NodeId caller, FunctionId callee)
{
	SPAN_FOR_EACH(i, graph->nodes[caller].callees)
		if (graph->links[i] == callee)
			return;
	if (!graph->grown_links)
		graph->grown_links =
			g_array_append_vals(storage_table_new(TABLE_LINKS), graph->links, links_in_use(graph));
	extend_span(graph->grown_links, (Span *)&graph->nodes[caller].callees, callee);
	extend_span(graph->grown_links, (Span *)&graph->functions[callee].callers, caller);
	graph->links = (const uint32_t *)graph->grown_links->data;
}
