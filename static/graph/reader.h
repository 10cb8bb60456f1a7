/* Reading one unit's bitcode into the builder. */
#pragma once

#include "binary.h"
#include "builder.h"
#include "ir.h"

#include <llvm-c/Target.h>

typedef struct {
	Builder *builder;
	LLVMContextRef context;
	char *directory;   /* where the unit was compiled */
	const Site *sites; /* in order of number, with file offsets for addresses */
	size_t site_count;
	GHashTable *symbols;		       /* by LLVMValueRef */
	GHashTable *locations, *names, *files; /* ids by LLVMMetadataRef */
	GHashTable *table_rows;		       /* LLVMValueRef: those whose Registration has been read */
	GArray *tests;
	/* For the points-to analysis, if there is one. */
	PointsTo *points_to;
	LLVMTargetDataRef layout;
	GHashTable *variables; /* by LLVMValueRef */
	unsigned value_depth;
} Reader;

/* Adds the unit to the newest module. False if its bitcode cannot be parsed. */
bool read_unit(Builder *builder, PointsTo *points_to, const Unit *unit, const Site *sites, size_t site_count);

/* The symbol of a global value. NULL for any other value. */
Symbol *read_symbol(Reader *reader, LLVMValueRef value);

/* Adds the flags to each symbol whose address is part of the value. */
void flag_symbols_in(Reader *reader, LLVMValueRef value, SymbolFlags flags);

/* Adds the function and returns true, unless the linker dropped it. */
bool read_function(Reader *reader, LLVMValueRef function);

/* Adds a function with no nodes yet, named and placed as its debug information says. */
FunctionId read_function_header(Reader *reader, LLVMValueRef function);

/* GRAPH_NONE if the instruction has none. */
LocationId read_location(Reader *reader, LLVMValueRef instruction);

/* Reads the module's TESTS_METADATA. */
GArray *read_tests(LLVMModuleRef module);

/* Where the source tests for one case of a switch at `location`. That is elsewhere if it was a ladder of ifs. */
LocationId read_case_location(Reader *reader, LocationId location, int64_t constant);

/* As read_location(), for a comparison that may have been hoisted and so have lost its own. */
LocationId read_compare_location(Reader *reader, LLVMValueRef compare);

/*
 * `nodes` has the NodeId of each block's start, and of each call, store, comparison and terminator. `hooks` has the
 * HookId of each marker.
 */
void read_flows(Reader *reader, LLVMValueRef body, FunctionId function, GHashTable *nodes, GHashTable *hooks);

void read_tokens(Reader *reader, LLVMValueRef function, FunctionId id);
