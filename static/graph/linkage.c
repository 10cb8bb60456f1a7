#include "linkage.h"

static const struct {
	const char *symbol;
	GraphFlags flags;
} sanitizers[] = {
	{ "__asan_init", GRAPH_ASAN | GRAPH_LSAN },
	{ "__msan_init", GRAPH_MSAN },
	{ "__tsan_init", GRAPH_TSAN },
	{ "__lsan_do_leak_check", GRAPH_LSAN },
};

void linkage_add_module(Builder *builder, const Binary *binary)
{
	Module module = { builder_string(builder, binary->path), builder_string(builder, binary->build_id) };

	g_array_append_val(builder->tables[TABLE_MODULES], module);
	binary_dynamic_symbols(binary, builder->imports, builder->exports);
}

void linkage_read(Builder *builder, const Program *program)
{
	for (unsigned i = 0; i < program->other_libraries->len; i++) {
		g_autoptr(Binary) binary = binary_open(program->other_libraries->pdata[i], NULL);
		if (binary)
			binary_dynamic_symbols(binary, builder->wanted_by_libraries, NULL);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(sanitizers); i++) {
		const char *symbol = g_intern_string(sanitizers[i].symbol);
		if (g_hash_table_contains(builder->exports, symbol) || g_hash_table_contains(builder->imports, symbol))
			builder->flags |= sanitizers[i].flags;
	}
}
