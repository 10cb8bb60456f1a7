/* What can be said of each symbol once all units are read. */
#pragma once

#include "builder.h"

/* Sets each symbol's home and SYMBOL_NAMED_OUTSIDE, and flags the functions that run without a call. */
void classify_symbols(Builder *builder);

/* The symbol that each run enters once. It has no bodies if another compiler built it. */
Symbol *entry_symbol(Builder *builder);

void flag_bodies(Builder *builder, const Symbol *symbol, FunctionFlags flags);

/* Whether a call through a pointer may enter the symbol's function. A NULL signature stands for any. */
bool symbol_accepts(const Builder *builder, const Symbol *symbol, const char *signature);

static inline FunctionId symbol_body(const Symbol *symbol, unsigned index)
{
	return g_array_index(symbol->bodies, FunctionId, index);
}
