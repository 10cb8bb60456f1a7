#include "calls.h"

#include "runtime.h"
#include "signature.h"

#include <string.h>

/* Code with no nodes, by what it may call. */
typedef enum {
	OUTSIDE_RUNTIME,   /* nothing */
	OUTSIDE_CXX,	   /* overrides of the C++ library's virtual functions */
	OUTSIDE_LOADER,	   /* the constructors of plug-ins */
	OUTSIDE_LIBRARY,   /* any function whose address is taken, or that a library names */
	OUTSIDE_LINKED_IN, /* those, and any that is not static */
	OUTSIDE_COUNT
} Outside;

static const char *const outside_names[OUTSIDE_COUNT] = {
	[OUTSIDE_CXX] = "<C++ library>",
	[OUTSIDE_LOADER] = "<dynamic loader>",
	[OUTSIDE_LIBRARY] = "<other libraries>",
	[OUTSIDE_LINKED_IN] = "<code not built with ebfuzz-cc>",
};

typedef struct {
	Builder *builder;
	GPtrArray *pointed_to; /* Symbol: the functions whose address is taken */
	bool has_linked_in;
	FunctionId outside[OUTSIDE_COUNT];
} Resolver;

static FunctionId body_at(const Symbol *symbol, unsigned index)
{
	return g_array_index(symbol->bodies, FunctionId, index);
}

static void flag_bodies(Builder *builder, const Symbol *symbol, FunctionFlags flags)
{
	for (unsigned i = 0; symbol && i < symbol->bodies->len; i++)
		builder_function(builder, body_at(symbol, i))->flags |= flags;
}

/* Where the code of a symbol with no bodies is. */
static Outside outside_of(const Builder *builder, const Symbol *symbol)
{
	if (symbol->flags & SYMBOL_DEFINED) /* The linker chose another compiler's copy of it. */
		return symbol->flags & SYMBOL_CALLED ? OUTSIDE_LINKED_IN : OUTSIDE_RUNTIME;
	if (strcmp(symbol->name, "dlopen") == 0)
		return OUTSIDE_LOADER;
	if (runtime_defines(symbol->name))
		return runtime_calls_overrides(symbol->name) ? OUTSIDE_CXX : OUTSIDE_RUNTIME;
	if (g_hash_table_contains(builder->imports, symbol->name))
		return OUTSIDE_LIBRARY;
	/* A library's variable is copied into the executable, which then exports it. */
	if (!(symbol->flags & SYMBOL_FUNCTION) && g_hash_table_contains(builder->exports, symbol->name))
		return OUTSIDE_LIBRARY;
	return OUTSIDE_LINKED_IN;
}

static bool is_library_called(const Builder *builder, const Symbol *symbol)
{
	return !(symbol->flags & SYMBOL_LOCAL) && g_hash_table_contains(builder->wanted_by_libraries, symbol->name);
}

static bool outside_may_call(const Builder *builder, Outside outside, const Symbol *symbol, FunctionId id)
{
	const Function *function = builder_function(builder, id);
	bool pointed_to = symbol->flags & SYMBOL_ADDRESS_TAKEN;

	switch (outside) {
	case OUTSIDE_CXX:
		return pointed_to && runtime_is_override(builder->tables[TABLE_STRINGS]->data + function->name);
	case OUTSIDE_LOADER:
		return symbol->flags & SYMBOL_CONSTRUCTOR && g_array_index(builder->bodies, Body, id).module > 0;
	case OUTSIDE_LIBRARY:
		return pointed_to || is_library_called(builder, symbol);
	default:
		return pointed_to || !(symbol->flags & SYMBOL_LOCAL || function->flags & FUNCTION_ENTRY);
	}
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
static FunctionId add_outside(Builder *builder, Outside outside)
{
	NodeId node = GRAPH_NONE;

	for (unsigned i = 0; i < builder->symbols->len; i++) {
		const Symbol *symbol = builder->symbols->pdata[i];
		for (unsigned j = 0; j < symbol->bodies->len; j++) {
			if (!outside_may_call(builder, outside, symbol, body_at(symbol, j)))
				continue;
			if (node == GRAPH_NONE)
				node = add_outside_function(builder, outside_names[outside]);
			add_edge(builder->call_edges, node, body_at(symbol, j));
		}
	}
	return node == GRAPH_NONE ? GRAPH_NONE : builder_node(builder, node)->function;
}

static void call_outside(Resolver *resolver, NodeId caller, Outside outside)
{
	if (outside == OUTSIDE_RUNTIME)
		return;
	/* Function 0 has a body, so 0 can mean that none was made yet. */
	if (resolver->outside[outside] == 0)
		resolver->outside[outside] = add_outside(resolver->builder, outside);
	if (resolver->outside[outside] != GRAPH_NONE)
		add_edge(resolver->builder->call_edges, caller, resolver->outside[outside]);
}

static void call_symbol(Resolver *resolver, NodeId caller, const Symbol *callee)
{
	for (unsigned i = 0; i < callee->bodies->len; i++)
		add_edge(resolver->builder->call_edges, caller, body_at(callee, i));
	if (callee->bodies->len == 0)
		call_outside(resolver, caller, outside_of(resolver->builder, callee));
}

static bool may_be_called_as(const Builder *builder, const Symbol *symbol, const char *signature)
{
	if (!signature)
		return true;
	for (unsigned i = 0; i < symbol->bodies->len; i++)
		if (signature_accepts(g_array_index(builder->bodies, Body, body_at(symbol, i)).signature, signature))
			return true;
	return symbol->bodies->len == 0 && signature_accepts(symbol->signature, signature);
}

/* Symbol: the functions that a pointer with the signature may hold. */
static GPtrArray *targets_by_type(const Resolver *resolver, const char *signature)
{
	GPtrArray *targets = g_ptr_array_new();

	for (unsigned i = 0; i < resolver->pointed_to->len; i++)
		if (may_be_called_as(resolver->builder, resolver->pointed_to->pdata[i], signature))
			g_ptr_array_add(targets, resolver->pointed_to->pdata[i]);
	return targets;
}

static void resolve_indirect(Resolver *resolver, const Call *call)
{
	g_autoptr(GPtrArray) targets = targets_by_type(resolver, call->signature);

	builder_node(resolver->builder, call->node)->flags |= NODE_CALLS_INDIRECTLY;
	for (unsigned i = 0; i < targets->len; i++)
		call_symbol(resolver, call->node, targets->pdata[i]);
	if (resolver->has_linked_in)
		call_outside(resolver, call->node, OUTSIDE_LINKED_IN);
}

static GPtrArray *callback_targets(const Resolver *resolver, const Call *call)
{
	/* std::call_once passes a function of the C++ library, which finds the real one in a variable. */
	if (!call->passes_constant || (call->passed && strcmp(call->passed->name, "__once_proxy") == 0))
		return targets_by_type(resolver, call->callback->signature);

	GPtrArray *targets = g_ptr_array_new();
	if (call->passed)
		g_ptr_array_add(targets, call->passed);
	return targets;
}

static void resolve_callback(Resolver *resolver, const Call *call)
{
	Builder *builder = resolver->builder;
	g_autoptr(GPtrArray) targets = callback_targets(resolver, call);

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

static void resolve_call(Resolver *resolver, const Call *call)
{
	Builder *builder = resolver->builder;

	if (!call->callee || call->callee->flags & SYMBOL_IFUNC) {
		resolve_indirect(resolver, call);
		return;
	}
	call_symbol(resolver, call->node, call->callee);
	if (call->callee->bodies->len > 0)
		return;
	builder_node(builder, call->node)->library_callee = builder_string(builder, call->callee->name);
	if (call->callback)
		resolve_callback(resolver, call);
	if (runtime_switches_contexts(call->callee->name))
		builder->flags |= GRAPH_SWITCHES_CONTEXTS;
}

static bool is_linked_in(const Builder *builder, const Symbol *symbol)
{
	return symbol->bodies->len == 0 && symbol->flags & (SYMBOL_CALLED | SYMBOL_ADDRESS_TAKEN) &&
	       !(symbol->flags & (SYMBOL_OPTIONAL | SYMBOL_IFUNC)) && outside_of(builder, symbol) == OUTSIDE_LINKED_IN;
}

static bool looks_symbols_up(const Builder *builder)
{
	return builder_find_symbol(builder, "dlsym") || builder_find_symbol(builder, "dlvsym") ||
	       builder_find_symbol(builder, "lt_dlsym") || builder_find_symbol(builder, "g_module_symbol");
}

static void classify_symbols(Resolver *resolver)
{
	Builder *builder = resolver->builder;
	bool looks_up = looks_symbols_up(builder);

	for (unsigned i = 0; i < builder->symbols->len; i++) {
		Symbol *symbol = builder->symbols->pdata[i];
		bool global = !(symbol->flags & SYMBOL_LOCAL);

		resolver->has_linked_in |= is_linked_in(builder, symbol);
		if (looks_up && global && symbol->bodies->len && g_hash_table_contains(builder->exports, symbol->name))
			symbol->flags |= SYMBOL_ADDRESS_TAKEN;
		if (symbol->flags & SYMBOL_ADDRESS_TAKEN && symbol->flags & SYMBOL_FUNCTION) {
			g_ptr_array_add(resolver->pointed_to, symbol);
			flag_bodies(builder, symbol, FUNCTION_ADDRESS_TAKEN);
		}
		if (symbol->flags & SYMBOL_CONSTRUCTOR)
			flag_bodies(builder, symbol, FUNCTION_CONSTRUCTOR);
		if (symbol->flags & SYMBOL_DESTRUCTOR || (global && runtime_is_replaceable(symbol->name)))
			flag_bodies(builder, symbol, FUNCTION_ANY_TIME);
	}
}

static void find_entry(Resolver *resolver)
{
	Builder *builder = resolver->builder;
	bool harness = builder->flags & GRAPH_HARNESS;
	const char *name = harness ? "LLVMFuzzerTestOneInput" : "main";
	const Symbol *entry = builder_find_symbol(builder, name);

	if (harness)
		flag_bodies(builder, builder_find_symbol(builder, "LLVMFuzzerInitialize"), FUNCTION_CONSTRUCTOR);
	if (entry && entry->bodies->len > 0) {
		flag_bodies(builder, entry, FUNCTION_ENTRY);
		return;
	}

	NodeId node = add_outside_function(builder, name);
	builder_function(builder, builder_node(builder, node)->function)->flags |= FUNCTION_ENTRY;
	resolver->has_linked_in = true;
	call_outside(resolver, node, OUTSIDE_LINKED_IN);
}

void resolve_calls(Builder *builder)
{
	g_autoptr(GPtrArray) pointed_to = g_ptr_array_new();
	Resolver resolver = { .builder = builder, .pointed_to = pointed_to };

	classify_symbols(&resolver);
	find_entry(&resolver);
	for (unsigned i = 0; i < builder->calls->len; i++)
		resolve_call(&resolver, &g_array_index(builder->calls, Call, i));
}
