#include "builder.h"

#include "arrays.h"
#include "flows.h"

#include <string.h>
#include <xxhash.h>

static unsigned location_hash(const void *location)
{
	return XXH3_64bits(location, sizeof(Location));
}

static gboolean location_equal(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(Location)) == 0;
}

static void symbol_free(void *data)
{
	Symbol *symbol = data;

	g_array_unref(symbol->bodies);
	g_free(symbol);
}

Builder *graph_builder_new(void)
{
	Builder *builder = g_new0(Builder, 1);

	for (Table table = 0; table < TABLE_COUNT; table++)
		builder->tables[table] = storage_table_new(table);
	builder->bodies = g_array_new(false, false, sizeof(Body));
	builder->calls = g_array_new(false, false, sizeof(Call));
	builder->registered = g_array_new(false, false, sizeof(RegisteredSymbol));
	builder->flow_edges = g_array_new(false, false, sizeof(Edge));
	builder->call_edges = g_array_new(false, false, sizeof(Edge));
	builder->symbols = g_ptr_array_new_with_free_func(symbol_free);
	builder->global_symbols = g_hash_table_new(NULL, NULL);
	builder->imports = g_hash_table_new(NULL, NULL);
	builder->exports = g_hash_table_new(NULL, NULL);
	builder->wanted_by_libraries = g_hash_table_new(NULL, NULL);
	builder->string_ids = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
	builder->location_ids = g_hash_table_new_full(location_hash, location_equal, g_free, NULL);
	builder_string(builder, "");
	return builder;
}

void graph_builder_free(Builder *builder)
{
	for (Table table = 0; table < TABLE_COUNT; table++)
		g_array_unref(builder->tables[table]);
	g_array_unref(builder->bodies);
	g_array_unref(builder->calls);
	g_array_unref(builder->registered);
	g_array_unref(builder->flow_edges);
	g_array_unref(builder->call_edges);
	g_ptr_array_unref(builder->symbols);
	g_hash_table_unref(builder->global_symbols);
	g_hash_table_unref(builder->imports);
	g_hash_table_unref(builder->exports);
	g_hash_table_unref(builder->wanted_by_libraries);
	g_hash_table_unref(builder->string_ids);
	g_hash_table_unref(builder->location_ids);
	g_free(builder);
}

StringId builder_bytes(Builder *builder, const char *bytes, size_t size)
{
	GArray *strings = builder->tables[TABLE_STRINGS];
	g_autoptr(GBytes) key = g_bytes_new(bytes, size);
	void *known;

	if (g_hash_table_lookup_extended(builder->string_ids, key, NULL, &known))
		return GPOINTER_TO_UINT(known);

	StringId id = strings->len;
	g_array_append_vals(strings, bytes, size);
	g_array_append_vals(strings, "", 1);
	g_hash_table_insert(builder->string_ids, g_steal_pointer(&key), GUINT_TO_POINTER(id));
	return id;
}

StringId builder_string(Builder *builder, const char *text)
{
	return builder_bytes(builder, text, strlen(text));
}

LocationId builder_location(Builder *builder, const Location *location)
{
	GArray *locations = builder->tables[TABLE_LOCATIONS];
	void *known;

	if (g_hash_table_lookup_extended(builder->location_ids, location, NULL, &known))
		return GPOINTER_TO_UINT(known);
	g_hash_table_insert(builder->location_ids, g_memdup2(location, sizeof(*location)),
			    GUINT_TO_POINTER(locations->len));
	return g_array_append_vals(locations, location, 1)->len - 1;
}

Symbol *builder_find_symbol(const Builder *builder, const char *name)
{
	return g_hash_table_lookup(builder->global_symbols, g_intern_string(name));
}

Symbol *builder_symbol(Builder *builder, const char *name, bool local)
{
	Symbol *symbol = local ? NULL : builder_find_symbol(builder, name);
	if (symbol)
		return symbol;

	symbol = g_new0(Symbol, 1);
	symbol->name = g_intern_string(name);
	symbol->flags = local ? SYMBOL_LOCAL : 0;
	symbol->bodies = g_array_new(false, false, sizeof(FunctionId));
	g_ptr_array_add(builder->symbols, symbol);
	if (!local)
		g_hash_table_insert(builder->global_symbols, (char *)symbol->name, symbol);
	return symbol;
}

FunctionId builder_add_function(Builder *builder, StringId name, StringId file, uint32_t line)
{
	Function function = {
		.name = name,
		.file = file,
		.line = line,
		.nodes.first = builder->tables[TABLE_NODES]->len,
		.tokens.first = builder->tables[TABLE_TOKENS]->len,
	};

	return g_array_append_val(builder->tables[TABLE_FUNCTIONS], function)->len - 1;
}

NodeId builder_add_node(Builder *builder, uint32_t flags)
{
	Node node = {
		.function = builder->tables[TABLE_FUNCTIONS]->len - 1,
		.flags = flags,
		.library_callee = GRAPH_NONE,
		.places.first = builder->tables[TABLE_PLACES]->len,
		.hooks.first = builder->tables[TABLE_HOOKS]->len,
	};

	builder_function(builder, node.function)->nodes.count++;
	return g_array_append_val(builder->tables[TABLE_NODES], node)->len - 1;
}

static int compare_edges(const void *a, const void *b)
{
	const Edge *left = a, *right = b;

	if (left->from != right->from)
		return left->from < right->from ? -1 : 1;
	return (left->to > right->to) - (left->to < right->to);
}

/* Gives each element of `owners` the ends of its edges, without repeats, in the span at `span_offset` within it. */
static void link_edges(GArray *links, GArray *edges, GArray *owners, size_t span_offset)
{
	size_t owner_size = g_array_get_element_size(owners);

	g_array_sort(edges, compare_edges);
	for (unsigned i = 0; i < edges->len; i++) {
		const Edge *edge = &g_array_index(edges, Edge, i);
		if (i > 0 && compare_edges(edge - 1, edge) == 0)
			continue;

		Span *span = (Span *)(owners->data + edge->from * owner_size + span_offset);
		if (span->count++ == 0)
			span->first = links->len;
		g_array_append_val(links, edge->to);
	}
}

static GArray *reversed(GArray *edges)
{
	for (unsigned i = 0; i < edges->len; i++) {
		Edge *edge = &g_array_index(edges, Edge, i);
		*edge = (Edge){ edge->to, edge->from };
	}
	return edges;
}

static gint compare_definitions(gconstpointer a, gconstpointer b)
{
	const Definition *x = a, *y = b;

	return (x->variable > y->variable) - (x->variable < y->variable);
}

static gint compare_conditions(gconstpointer a, gconstpointer b)
{
	const Condition *x = a, *y = b;

	return (x->way > y->way) - (x->way < y->way);
}

Graph *builder_finish(Builder *builder)
{
	GArray *links = builder->tables[TABLE_LINKS], *nodes = builder->tables[TABLE_NODES];

	link_edges(links, builder->flow_edges, nodes, offsetof(Node, successors));
	link_edges(links, reversed(builder->flow_edges), nodes, offsetof(Node, predecessors));
	link_edges(links, builder->call_edges, nodes, offsetof(Node, callees));
	link_edges(links, reversed(builder->call_edges), builder->tables[TABLE_FUNCTIONS], offsetof(Function, callers));
	g_array_sort(builder->tables[TABLE_DEFINITIONS], compare_definitions);
	g_array_sort(builder->tables[TABLE_CONDITIONS], compare_conditions);
	ARRAY_FOR_EACH(RegisteredSymbol, each, builder->registered)
		ARRAY_FOR_EACH(FunctionId, body, each->symbol->bodies)
			g_array_append_vals(builder->tables[TABLE_REGISTRATIONS],
					    &(Registration){ *body, each->registrar, each->name }, 1);

	g_autoptr(GBytes) storage = storage_pack(builder->tables, builder->flags);
	return storage_unpack(storage);
}
