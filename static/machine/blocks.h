/* Puts a module's functions into the graph. */
#pragma once

#include "code.h"

/* A node that ends by entering another function. */
typedef struct {
	NodeId node;
	const Code *code;
	const Instruction *instruction;
	uint32_t target; /* as in Instruction; with no `import` either, the call is indirect */
	const char *import;
} CallSite;

/* Adds nodes, places, probes, hooks and control flow. The calls go to `calls`, to be resolved across modules. */
void add_functions(Builder *builder, Code *code, GArray *calls);

/* nodes.c: adds the node that runs from `first` to `last`, with all that lies within it. */
NodeId add_node(Builder *builder, const Code *code, const Instruction *first, const Instruction *last);

/* flows.c: adds the conditions and definitions of a module whose functions are in the graph. */
void add_flows(Builder *builder, const Code *code);

/* calls.c: adds the call edges and the functions' flags. `modules` holds Code. */
void link_calls(Builder *builder, const GPtrArray *modules, const GArray *calls);

/* Each node has two: its first instruction, and its last. One with no offset cannot be probed. */
enum {
	PROBE_OF_FIRST,
	PROBE_OF_LAST,
	PROBES_PER_NODE
};
