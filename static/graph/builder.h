/* A graph in the making: its tables, and what must be known of symbols and calls to join the units up. */
#pragma once

#include "storage.h"

typedef enum {
	SYMBOL_LOCAL = 1 << 0,
	SYMBOL_FUNCTION = 1 << 1,
	SYMBOL_DEFINED = 1 << 2, /* in some unit, though the linker may have dropped it */
	SYMBOL_CALLED = 1 << 3,
	SYMBOL_ADDRESS_TAKEN = 1 << 4,
	SYMBOL_OPTIONAL = 1 << 5, /* a weak reference */
	SYMBOL_CONSTRUCTOR = 1 << 6,
	SYMBOL_DESTRUCTOR = 1 << 7,
	SYMBOL_IFUNC = 1 << 8,
	SYMBOL_CONSTANT = 1 << 9,
	SYMBOL_VIRTUAL_TABLE = 1 << 10,
	SYMBOL_NAMED_OUTSIDE = 1 << 11, /* code with no bitcode may refer to it by name */
} SymbolFlags;

/* Where a symbol is defined, which decides what a call to it may call in turn. */
typedef enum {
	HOME_GRAPH,
	HOME_RUNTIME,	  /* nothing but its callback */
	HOME_CXX_LIBRARY, /* overrides of that library's virtual functions */
	HOME_LOADER,	  /* the constructors of plug-ins */
	HOME_LIBRARY,	  /* any function that it can name or get a pointer to */
	HOME_LINKED_IN,	  /* the same, but within a module */
	HOME_COUNT
} Home;

/* A function or a variable. All that share a global name are one symbol, whichever the loader would choose. */
typedef struct {
	const char *name; /* interned */
	uint32_t flags;
	GArray *bodies;	       /* FunctionId: the definitions that the linker kept, its own or as an alias */
	const char *signature; /* of a function: see signature.h */
	Home home;
	uint32_t variable; /* its address in the points-to analysis, or 0 */
} Symbol;

/* What the graph's Function does not say. */
typedef struct {
	Symbol *symbol;
	const char *signature;
	uint32_t module;
} Body;

typedef struct Callback Callback;
typedef struct PointsTo PointsTo;

typedef struct {
	NodeId node;
	Symbol *callee;		  /* NULL if it goes through a pointer */
	const char *signature;	  /* of the arguments given */
	const Callback *callback; /* if the callee is a library function that takes one */
	bool passes_constant;	  /* for the callback; `passed` is NULL if it is no function, as with SIG_IGN */
	Symbol *passed;
} Call;

/* A Registration whose function may be in a unit that has yet to be read. */
typedef struct {
	const Symbol *symbol;
	FunctionId registrar;
	Span name;
} RegisteredSymbol;

typedef struct {
	uint32_t from, to;
} Edge;

typedef struct {
	GArray *tables[TABLE_COUNT];
	uint32_t flags;
	uint32_t choice_count;		 /* see Way */
	GArray *bodies;			 /* Body, for each function that is not FUNCTION_OUTSIDE */
	GArray *calls;			 /* Call */
	GArray *registered;		 /* RegisteredSymbol */
	GArray *flow_edges, *call_edges; /* Edge: from a node to a node, and from a node to a function */
	GPtrArray *symbols;
	GHashTable *global_symbols; /* by interned name */
	/* Sets of interned names, from the dynamic symbols of the modules and of the other libraries. */
	GHashTable *imports, *exports, *wanted_by_libraries;
	bool has_linked_in_code; /* from another compiler or an assembler, in one of the modules */
	bool finds_symbols;	 /* with dlsym or its like */
	GHashTable *string_ids, *location_ids;
} Builder;

Builder *graph_builder_new(void);
void graph_builder_free(Builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, graph_builder_free)

/* Turns the edges into links, and packs the tables. */
Graph *builder_finish(Builder *builder);

StringId builder_string(Builder *builder, const char *text);
StringId builder_bytes(Builder *builder, const char *bytes, size_t size);
LocationId builder_location(Builder *builder, const Location *location);

/* The one symbol of that global name, or a new local one. */
Symbol *builder_symbol(Builder *builder, const char *name, bool local);
Symbol *builder_find_symbol(const Builder *builder, const char *name);

/* Each starts empty. A node belongs to the newest function. */
FunctionId builder_add_function(Builder *builder, StringId name, StringId file, uint32_t line);
NodeId builder_add_node(Builder *builder, uint32_t flags);

static inline Function *builder_function(const Builder *builder, FunctionId id)
{
	return &g_array_index(builder->tables[TABLE_FUNCTIONS], Function, id);
}

static inline Node *builder_node(const Builder *builder, NodeId id)
{
	return &g_array_index(builder->tables[TABLE_NODES], Node, id);
}

static inline void add_edge(GArray *edges, uint32_t from, uint32_t to)
{
	g_array_append_vals(edges, &(Edge){ from, to }, 1);
}
