#include "calls.h"

#include "arrays.h"
#include "runtime.h"
#include "signature.h"
#include "symbols.h"

#include <string.h>

static const char *const outside_names[HOME_COUNT] = {
	[HOME_CXX_LIBRARY] = "<C++ library>",
	[HOME_LOADER] = "<dynamic loader>",
	[HOME_LIBRARY] = "<code not built with ebfuzz-cc>",
};

typedef struct {
	Builder *builder;
	const PointsTo *points_to;
	GPtrArray *pointed_to;		/* Symbol: the functions whose address is taken */
	FunctionId outside[HOME_COUNT]; /* 0 until it is needed, which is no outside function's id */
} Resolver;

static bool outside_may_call(const Resolver *resolver, Home home, const Symbol *symbol, FunctionId id)
{
	const Builder *builder = resolver->builder;
	const char *name = builder->tables[TABLE_STRINGS]->data + builder_function(builder, id)->name;

	if (home == HOME_LOADER)
		return symbol->flags & SYMBOL_CONSTRUCTOR && g_array_index(builder->bodies, Body, id).module > 0;
	if (!(symbol->flags & SYMBOL_ADDRESS_TAKEN))
		return false;
	if (home == HOME_CXX_LIBRARY)
		return runtime_is_override(name);
	return !resolver->points_to || points_to_escapes(resolver->points_to, symbol);
}

/* Returns its one node. */
static NodeId add_outside_function(Builder *builder, const char *name)
{
	FunctionId id = builder_add_function(builder, builder_string(builder, name), builder_string(builder, ""), 0);
	NodeId node = builder_add_node(builder, NODE_STARTS_BLOCK | NODE_CALLS | NODE_CALLS_INDIRECTLY);

	builder_function(builder, id)->flags = FUNCTION_OUTSIDE;
	add_edge(builder->flow_edges, node, node);
	return node;
}

/* GRAPH_NONE if such code calls nothing in this program. */
static FunctionId add_outside(const Resolver *resolver, Home home)
{
	Builder *builder = resolver->builder;
	NodeId node = GRAPH_NONE;

	for (unsigned i = 0; i < builder->symbols->len; i++) {
		const Symbol *symbol = builder->symbols->pdata[i];
		for (unsigned j = 0; j < symbol->bodies->len; j++) {
			if (!outside_may_call(resolver, home, symbol, symbol_body(symbol, j)))
				continue;
			if (node == GRAPH_NONE)
				node = add_outside_function(builder, outside_names[home]);
			add_edge(builder->call_edges, node, symbol_body(symbol, j));
		}
	}
	return node == GRAPH_NONE ? GRAPH_NONE : builder_node(builder, node)->function;
}

static void call_outside(Resolver *resolver, NodeId caller, Home home)
{
	if (home == HOME_LINKED_IN)
		home = HOME_LIBRARY;
	if (!outside_names[home])
		return;
	if (resolver->outside[home] == 0)
		resolver->outside[home] = add_outside(resolver, home);
	if (resolver->outside[home] != GRAPH_NONE)
		add_edge(resolver->builder->call_edges, caller, resolver->outside[home]);
}

static void call_symbol(Resolver *resolver, NodeId caller, const Symbol *callee)
{
	for (unsigned i = 0; i < callee->bodies->len; i++)
		add_edge(resolver->builder->call_edges, caller, symbol_body(callee, i));
	call_outside(resolver, caller, callee->home);
}

static GPtrArray *accepting(const Builder *builder, const GPtrArray *symbols, const char *signature)
{
	GPtrArray *kept = g_ptr_array_new();

	for (unsigned i = 0; i < symbols->len; i++)
		if (symbol_accepts(builder, symbols->pdata[i], signature))
			g_ptr_array_add(kept, symbols->pdata[i]);
	return kept;
}

/* Symbol: what the pointer of a call or of its callback may hold. `unknown` tells whether outside code is among it. */
static GPtrArray *targets_of(const Resolver *resolver, uint32_t index, const char *signature, bool *unknown)
{
	const Builder *builder = resolver->builder;

	if (resolver->points_to) {
		g_autoptr(GPtrArray) found = points_to_targets(resolver->points_to, index, unknown);
		g_autoptr(GPtrArray) targets = accepting(builder, found, signature);
		/* An empty answer may mean that the pointer took a way which the analysis cannot follow. */
		if (targets->len > 0 || *unknown)
			return g_steal_pointer(&targets);
	}
	*unknown = builder->has_linked_in_code || builder->finds_symbols;
	return accepting(builder, resolver->pointed_to, signature);
}

static void resolve_indirect(Resolver *resolver, uint32_t index, const Call *call)
{
	bool unknown;
	g_autoptr(GPtrArray) targets = targets_of(resolver, index, call->signature, &unknown);

	builder_node(resolver->builder, call->node)->flags |= NODE_CALLS_INDIRECTLY;
	for (unsigned i = 0; i < targets->len; i++)
		call_symbol(resolver, call->node, targets->pdata[i]);
	if (unknown)
		call_outside(resolver, call->node, HOME_LIBRARY);
}

static GPtrArray *callback_targets(const Resolver *resolver, uint32_t index, const Call *call)
{
	bool unknown;

	if (!call->passes_constant)
		return targets_of(resolver, index, call->callback->signature, &unknown);
	/* std::call_once passes a function of the C++ library, which finds the real one in a variable. */
	if (call->passed && strcmp(call->passed->name, "__once_proxy") == 0)
		return accepting(resolver->builder, resolver->pointed_to, call->callback->signature);

	GPtrArray *targets = g_ptr_array_new();
	if (call->passed)
		g_ptr_array_add(targets, call->passed);
	return targets;
}

static void resolve_callback(Resolver *resolver, uint32_t index, const Call *call)
{
	Builder *builder = resolver->builder;
	g_autoptr(GPtrArray) targets = callback_targets(resolver, index, call);

	if (call->callback->any_time) {
		for (unsigned i = 0; i < targets->len; i++)
			flag_bodies(builder, targets->pdata[i], FUNCTION_ANY_TIME);
	} else if (targets->len > 0) {
		NodeId node = add_outside_function(builder, call->callback->name);
		add_edge(builder->call_edges, call->node, builder_node(builder, node)->function);
		for (unsigned i = 0; i < targets->len; i++)
			call_symbol(resolver, node, targets->pdata[i]);
	}
}

static void resolve_call(Resolver *resolver, uint32_t index)
{
	Builder *builder = resolver->builder;
	const Call *call = &g_array_index(builder->calls, Call, index);

	if (!call->callee || call->callee->flags & SYMBOL_IFUNC) {
		resolve_indirect(resolver, index, call);
		return;
	}
	call_symbol(resolver, call->node, call->callee);
	if (call->callee->bodies->len > 0)
		return;
	builder_node(builder, call->node)->library_callee = builder_string(builder, call->callee->name);
	if (call->callback)
		resolve_callback(resolver, index, call);
	if (runtime_switches_contexts(call->callee->name))
		builder->flags |= GRAPH_SWITCHES_CONTEXTS;
}

static void add_outside_entry(Resolver *resolver, const Symbol *entry)
{
	Builder *builder = resolver->builder;
	NodeId node = add_outside_function(builder, entry->name);

	builder_function(builder, builder_node(builder, node)->function)->flags |= FUNCTION_ENTRY;
	call_outside(resolver, node, HOME_LIBRARY);
}

/* Symbol: the functions whose address is taken, and that nothing was found to run. */
static GHashTable *find_uncalled(const Resolver *resolver)
{
	const Builder *builder = resolver->builder;
	g_autofree bool *called = g_new0(bool, builder->tables[TABLE_FUNCTIONS]->len);
	GHashTable *uncalled = g_hash_table_new(NULL, NULL);

	ARRAY_FOR_EACH(Edge, edge, builder->call_edges)
		called[edge->to] = true;
	for (unsigned i = 0; i < resolver->pointed_to->len; i++) {
		Symbol *symbol = resolver->pointed_to->pdata[i];

		if (symbol->bodies->len > 0 && !called[symbol_body(symbol, 0)] &&
		    builder_function(builder, symbol_body(symbol, 0))->flags == FUNCTION_ADDRESS_TAKEN)
			g_hash_table_add(uncalled, symbol);
	}
	return uncalled;
}

/* A function that is in a call's pointer, though its type fits no call at all, was cast to the type of one. */
static void resolve_casts(Resolver *resolver)
{
	const GArray *calls = resolver->builder->calls;
	g_autoptr(GHashTable) uncalled = find_uncalled(resolver);

	for (uint32_t i = 0; i < calls->len && g_hash_table_size(uncalled) > 0; i++) {
		const Call *call = &g_array_index(calls, Call, i);
		bool unknown;

		if (call->callee)
			continue;

		g_autoptr(GPtrArray) held = points_to_targets(resolver->points_to, i, &unknown);
		for (unsigned j = 0; j < held->len; j++) {
			const Symbol *symbol = held->pdata[j];

			if (g_hash_table_contains(uncalled, symbol) &&
			    signature_survives_cast(symbol->signature, call->signature))
				call_symbol(resolver, call->node, symbol);
		}
	}
}

void resolve_calls(Builder *builder, const PointsTo *points_to)
{
	g_autoptr(GPtrArray) pointed_to = g_ptr_array_new();
	Resolver resolver = { .builder = builder, .points_to = points_to, .pointed_to = pointed_to };

	for (unsigned i = 0; i < builder->symbols->len; i++) {
		Symbol *symbol = builder->symbols->pdata[i];
		if (symbol->flags & SYMBOL_ADDRESS_TAKEN && symbol->flags & SYMBOL_FUNCTION)
			g_ptr_array_add(pointed_to, symbol);
	}
	if (entry_symbol(builder)->bodies->len == 0)
		add_outside_entry(&resolver, entry_symbol(builder));
	for (uint32_t i = 0; i < builder->calls->len; i++)
		resolve_call(&resolver, i);
	if (points_to)
		resolve_casts(&resolver);
}
