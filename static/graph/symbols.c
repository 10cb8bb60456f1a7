#include "symbols.h"

#include "references.h"
#include "runtime.h"
#include "signature.h"

#include <string.h>

static const char *const symbol_finders[] = { "dlsym", "dlvsym", "lt_dlsym", "g_module_symbol" };

void flag_bodies(Builder *builder, const Symbol *symbol, FunctionFlags flags)
{
	for (unsigned i = 0; symbol && i < symbol->bodies->len; i++)
		builder_function(builder, symbol_body(symbol, i))->flags |= flags;
}

bool symbol_accepts(const Builder *builder, const Symbol *symbol, const char *signature)
{
	if (!signature)
		return true;
	for (unsigned i = 0; i < symbol->bodies->len; i++)
		if (signature_accepts(g_array_index(builder->bodies, Body, symbol_body(symbol, i)).signature,
				      signature))
			return true;
	return symbol->bodies->len == 0 && signature_accepts(symbol->signature, signature);
}

Symbol *entry_symbol(Builder *builder)
{
	return builder_symbol(builder, builder->flags & GRAPH_HARNESS ? "LLVMFuzzerTestOneInput" : "main", false);
}

static Home home_of(const Builder *builder, const Symbol *symbol)
{
	/* A function that is called, but that the linker dropped, lost to another compiler's copy of it. */
	bool displaced = symbol->flags & SYMBOL_CALLED && !(symbol->flags & (SYMBOL_IFUNC | SYMBOL_LOCAL));

	if (symbol->bodies->len > 0)
		return HOME_GRAPH;
	if (symbol->flags & SYMBOL_DEFINED)
		return displaced ? HOME_LINKED_IN : HOME_GRAPH;
	if (strcmp(symbol->name, "dlopen") == 0)
		return HOME_LOADER;
	if (runtime_defines(symbol->name))
		return runtime_calls_overrides(symbol->name) ? HOME_CXX_LIBRARY : HOME_RUNTIME;
	if (g_hash_table_contains(builder->imports, symbol->name))
		return HOME_LIBRARY;
	/* A library's variable is copied into the executable, which then exports it. */
	if (!(symbol->flags & SYMBOL_FUNCTION) && g_hash_table_contains(builder->exports, symbol->name))
		return HOME_LIBRARY;
	return HOME_LINKED_IN;
}

static bool shows_linked_in_code(const Symbol *symbol)
{
	return symbol->home == HOME_LINKED_IN && symbol->flags & (SYMBOL_CALLED | SYMBOL_ADDRESS_TAKEN) &&
	       !(symbol->flags & SYMBOL_OPTIONAL);
}

/* The names of the functions that linked-in code refers to. NULL if that may be any. */
static GHashTable *linked_in_references(const Builder *builder)
{
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);

	for (uint32_t module = 0; builder->has_linked_in_code && module < builder->tables[TABLE_MODULES]->len; module++)
		if (!find_foreign_references(builder, module, names))
			return NULL;
	return g_steal_pointer(&names);
}

static bool is_named_outside(const Builder *builder, const Symbol *symbol, GHashTable *references)
{
	if (symbol->home != HOME_GRAPH)
		return !(symbol->flags & SYMBOL_FUNCTION) && symbol->home >= HOME_LIBRARY;
	if (symbol->flags & SYMBOL_LOCAL)
		return false;
	if (builder->has_linked_in_code &&
	    (!references || !(symbol->flags & SYMBOL_FUNCTION) || g_hash_table_contains(references, symbol->name)))
		return true;
	return g_hash_table_contains(builder->wanted_by_libraries, symbol->name) ||
	       (builder->finds_symbols && g_hash_table_contains(builder->exports, symbol->name));
}

static void flag_roots(Builder *builder, const Symbol *symbol)
{
	if (symbol->flags & SYMBOL_ADDRESS_TAKEN)
		flag_bodies(builder, symbol, FUNCTION_ADDRESS_TAKEN);
	if (symbol->flags & SYMBOL_CONSTRUCTOR)
		flag_bodies(builder, symbol, FUNCTION_CONSTRUCTOR);
	if (symbol->flags & SYMBOL_DESTRUCTOR ||
	    (!(symbol->flags & SYMBOL_LOCAL) && runtime_is_replaceable(symbol->name)))
		flag_bodies(builder, symbol, FUNCTION_ANY_TIME);
}

void classify_symbols(Builder *builder)
{
	Symbol *entry = entry_symbol(builder);

	builder->has_linked_in_code = entry->bodies->len == 0;
	for (size_t i = 0; i < G_N_ELEMENTS(symbol_finders); i++)
		builder->finds_symbols |= builder_find_symbol(builder, symbol_finders[i]) != NULL;
	for (unsigned i = 0; i < builder->symbols->len; i++) {
		Symbol *symbol = builder->symbols->pdata[i];
		symbol->home = home_of(builder, symbol);
		builder->has_linked_in_code |= shows_linked_in_code(symbol);
	}

	g_autoptr(GHashTable) references = linked_in_references(builder);
	for (unsigned i = 0; i < builder->symbols->len; i++) {
		Symbol *symbol = builder->symbols->pdata[i];
		if (symbol != entry && is_named_outside(builder, symbol, references))
			symbol->flags |= SYMBOL_NAMED_OUTSIDE | SYMBOL_ADDRESS_TAKEN;
		flag_roots(builder, symbol);
	}
	flag_bodies(builder, entry, FUNCTION_ENTRY);
	if (builder->flags & GRAPH_HARNESS)
		flag_bodies(builder, builder_find_symbol(builder, "LLVMFuzzerInitialize"), FUNCTION_CONSTRUCTOR);
}
