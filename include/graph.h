/*
 * The program as flat arrays: functions made of nodes, joined by control flow and calls.
 *
 * A node is a basic block, or the part of one up to and including a call, so only a node's last instruction can enter
 * another function. Critical edges are split, so a node's count is also an edge's. Every node of real code starts with
 * a slot: NOPs that the patcher can turn into a counter, a place for a uprobe, or both.
 *
 * The edges never claim too little. Unwinding is an edge to the landing pad, and in a function that calls setjmp each
 * call has an edge to the node after setjmp. Code outside the graph that may call back into it is a function flagged
 * FUNCTION_OUTSIDE, whose one node calls whatever that code may and is its own successor.
 */
#pragma once

#include "errors.h"
#include "sites.h"

#include <stdint.h>

typedef uint32_t FunctionId, NodeId, HookId, LocationId, StringId;
#define GRAPH_NONE UINT32_MAX

/* A run of elements in one of the graph's arrays. */
typedef struct {
	uint32_t first, count;
} Span;

#define SPAN_FOR_EACH(i, span) for (uint32_t i = (span).first; i < (span).first + (span).count; i++)

/* A place in the source. Following `inlined_at` gives the frames that a debugger would show, innermost first. */
typedef struct {
	StringId function;	/* in the form of function_name_normalise() */
	StringId file;		/* absolute, without . and .. */
	uint32_t line, column;	/* 0 where the optimiser lost them */
	uint32_t function_line; /* where `function` starts */
	LocationId inlined_at;
} Location;

typedef enum {
	PLACE_ACCESS = 1 << 0,	   /* a load, a store, or memcpy and its like */
	PLACE_ARITHMETIC = 1 << 1, /* may trap or be undefined */
	PLACE_CALL = 1 << 2,	   /* the call that ends the node */
	PLACE_BRANCH = 1 << 3,
} PlaceFlags;

/* One for each distinct location in a node, in order of execution. */
typedef struct {
	LocationId location;
	uint32_t flags;
} Place;

typedef enum {
	NODE_STARTS_BLOCK = 1 << 0,
	NODE_CALLS = 1 << 1,
	NODE_CALLS_INDIRECTLY = 1 << 2,
	NODE_REPORTS_FAULT = 1 << 3, /* in machine code, where a sanitizer's check has failed */
} NodeFlags;

typedef struct {
	FunctionId function;
	uint32_t flags;
	Span successors, predecessors; /* in `links`, as NodeId; within the function */
	Span callees;		       /* in `links`, as FunctionId */
	StringId library_callee;       /* the symbol of a direct call that leaves the graph, or GRAPH_NONE */
	Span places;
	Span slots; /* none if the code generator dropped the node, several if it copied it */
	Span hooks;
} Node;

typedef enum {
	FUNCTION_OUTSIDE = 1 << 0,
	FUNCTION_ENTRY = 1 << 1,       /* each run calls it once: main or LLVMFuzzerTestOneInput */
	FUNCTION_CONSTRUCTOR = 1 << 2, /* may run before the entry, as LLVMFuzzerInitialize does */
	FUNCTION_ANY_TIME = 1 << 3,    /* may run with no call: a signal handler, an exit handler, a destructor */
	FUNCTION_ADDRESS_TAKEN = 1 << 4,
	FUNCTION_OF_HARNESS = 1 << 5, /* it is in the source file of LLVMFuzzerTestOneInput */
} FunctionFlags;

typedef struct {
	StringId name, file; /* as in Location */
	uint32_t line;
	uint32_t flags;
	Span nodes;   /* the first is the entry */
	Span callers; /* in `links`, as NodeId */
	Span tokens;  /* the string constants that it uses, directly or through constant tables */
} Function;

/* A name under which a table or a call registers a function, as an interpreter does for its built-in ones. */
typedef struct {
	FunctionId function;
	FunctionId registrar; /* that uses the table or makes the call */
	Span name;	      /* in `strings` */
} Registration;

/* What the operand of a HOOK_VALUE is. */
typedef enum {
	VALUE_INDEX,
	VALUE_DIVISOR,
	VALUE_SIZE,
} ValueRole;

typedef struct {
	NodeId node;
	LocationId location; /* or GRAPH_NONE */
	uint8_t kind;
	uint8_t meaning; /* a comparison's Predicate, or a ValueRole */
	uint16_t width;	 /* of an integer operand in bytes: 1, 2, 4 or 8. Bits above it are arbitrary */
	Span constants;	 /* a switch's cases, or a comparison's constant operand */
	Span slots;
} Hook;

/* Patchable bytes, as offsets in a module's file. */
typedef struct {
	uint32_t module;
	uint32_t offset;
	uint32_t stub; /* a hook's code, which lies out of line */
} Slot;

typedef struct {
	StringId path; /* absolute, with links resolved */
	StringId build_id;
} Module;

typedef enum {
	GRAPH_HARNESS = 1 << 0,		  /* linked with the driver that -fsanitize=fuzzer stands for */
	GRAPH_SWITCHES_CONTEXTS = 1 << 1, /* uses swapcontext or its like, which the edges do not show */
	GRAPH_ASAN = 1 << 2,
	GRAPH_UBSAN = 1 << 3,
	GRAPH_MSAN = 1 << 4,
	GRAPH_TSAN = 1 << 5,
	GRAPH_LSAN = 1 << 6,	     /* alone, or as part of ASan */
	GRAPH_POINTS_TO = 1 << 7,    /* indirect calls come from points-to analysis, and not from types alone */
	GRAPH_MACHINE_CODE = 1 << 8, /* decoded, not built with ebfuzz-cc: see machine.h */
	GRAPH_INCOMPLETE = 1 << 9,   /* the decoder had no table of its functions, and may have missed some */
	GRAPH_OF_SERVICE = 1 << 10,  /* only the workers that it forks are ever ended early */
} GraphFlags;

typedef struct Graph {
	uint32_t flags;
	uint32_t module_count, function_count, node_count, hook_count, location_count;
	const Module *modules; /* the first is the executable */
	const Function *functions;
	const Node *nodes;
	const Hook *hooks;
	const Location *locations;
	const Place *places;
	const Slot *slots;
	const uint32_t *links;
	const uint64_t *constants;
	const Span *tokens;  /* in `strings`; a token may hold NUL */
	const char *strings; /* equal names have equal ids */
	const Registration *registrations;
	uint32_t registration_count;
	/* See flows.h. */
	const struct Definition *definitions;
	const struct Condition *conditions;
	uint32_t definition_count, condition_count;
	/* Empty but for machine code. machine.h has the functions that read them. */
	const struct Probe *probes;
	const struct Operand *operands;
	const struct NodeExtent *extents;
	uint32_t extent_count;
	uint32_t borrowed_module_count; /* as in Program */
	GBytes *storage;		/* holds all of the above */
	GArray *grown_links;		/* holds `links` once a call has been added */
} Graph;

/* The files that a command consists of. */
typedef struct {
	char *executable;		/* the ELF file that really runs: not a libtool wrapper */
	GPtrArray *environment;		/* NAME=value that such a wrapper would have set */
	GPtrArray *modules;		/* paths: the executable, then each library and plug-in built with ebfuzz-cc */
	GPtrArray *other_libraries;	/* paths of those that were not */
	GArray *held_files;		/* descriptors behind the paths that lead into /proc */
	unsigned borrowed_module_count; /* the last of `modules`, which are there only because a report names them */
} Program;

/* `environment` holds the user's NAME=value settings, and `libraries` any plug-ins that they named. */
Program *program_find(char *const *argv, const char *cwd, char *const *environment, char *const *libraries,
		      GError **error);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* Reads the graph from the cache, or from the bitcode in the program's modules. */
Graph *graph_load(const Program *program, bool points_to, GError **error);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

/* Adds a call that a report shows and the analysis missed. Pointers into the graph's arrays go stale. */
void graph_add_call(Graph *graph, NodeId caller, FunctionId callee);

static inline const char *graph_string(const Graph *graph, StringId id)
{
	return graph->strings + id;
}

/* How ebfuzz-cc compiled one source file. */
typedef struct {
	char *directory, *file;
	char **arguments; /* those that decide how it parses: -I, -D, -std and their like */
} CompileCommand;

/* CompileCommand, one for each source file in the program. */
GPtrArray *program_compile_commands(const Program *program, GError **error);
