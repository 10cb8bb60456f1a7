/* A unit's symbols, and what its variables say about them. */
#include "points_to/points_to.h"
#include "signature.h"

#include <llvm-c/BitReader.h>

static SymbolFlags flags_of_global(LLVMValueRef global)
{
	LLVMLinkage linkage = LLVMGetLinkage(global);
	bool defined = !LLVMIsDeclaration(global) && linkage != LLVMAvailableExternallyLinkage;

	return (defined ? SYMBOL_DEFINED : 0) | (linkage == LLVMExternalWeakLinkage ? SYMBOL_OPTIONAL : 0) |
	       (LLVMIsAFunction(global) ? SYMBOL_FUNCTION : 0) | (LLVMIsAGlobalIFunc(global) ? SYMBOL_IFUNC : 0) |
	       (LLVMIsAGlobalVariable(global) && LLVMIsGlobalConstant(global) && defined ? SYMBOL_CONSTANT : 0);
}

Symbol *read_symbol(Reader *reader, LLVMValueRef value)
{
	if (!LLVMIsAGlobalValue(value))
		return NULL;

	Symbol *symbol = g_hash_table_lookup(reader->symbols, value);
	if (symbol)
		return symbol;

	LLVMLinkage linkage = LLVMGetLinkage(value);
	symbol = builder_symbol(reader->builder, ir_name(value),
				linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage);
	symbol->flags |= flags_of_global(value);
	if (g_str_has_prefix(symbol->name, "_ZTV") || g_str_has_prefix(symbol->name, "_ZTC"))
		symbol->flags |= SYMBOL_VIRTUAL_TABLE;
	if (LLVMIsAFunction(value))
		symbol->signature = signature_of_function(value);
	g_hash_table_insert(reader->symbols, value, symbol);
	return symbol;
}

void flag_symbols_in(Reader *reader, LLVMValueRef value, SymbolFlags flags)
{
	if (!LLVMIsAConstant(value) || LLVMIsABlockAddress(value))
		return;

	Symbol *symbol = read_symbol(reader, value);
	if (symbol) {
		symbol->flags |= flags;
		return;
	}
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		flag_symbols_in(reader, LLVMGetOperand(value, i), flags);
}

/* What it means for a function to be listed in this variable. */
static SymbolFlags role_of_variable(LLVMValueRef variable)
{
	const char *name = ir_name(variable), *section = LLVMGetSection(variable) ?: "";

	if (strcmp(name, "llvm.global_ctors") == 0 || strstr(section, "init_array") || strstr(section, ".ctors"))
		return SYMBOL_CONSTRUCTOR;
	if (strcmp(name, "llvm.global_dtors") == 0 || strstr(section, "fini_array") || strstr(section, ".dtors"))
		return SYMBOL_DESTRUCTOR;
	return g_str_has_prefix(name, "llvm.") ? 0 : SYMBOL_ADDRESS_TAKEN;
}

static void read_alias(Reader *reader, LLVMValueRef alias)
{
	LLVMValueRef target = alias;

	while (LLVMIsAGlobalAlias(target) || LLVMIsAConstantExpr(target))
		target = LLVMGetOperand(target, 0);

	Symbol *symbol = read_symbol(reader, alias), *original = read_symbol(reader, target);
	if (!original || original == symbol)
		return;
	symbol->flags |= original->flags & SYMBOL_FUNCTION;
	symbol->signature = original->signature;
	g_array_append_vals(symbol->bodies, original->bodies->data, original->bodies->len);
}

static void read_globals(Reader *reader, LLVMModuleRef module)
{
	FOR_EACH_FUNCTION(function, module)
		if (!LLVMIsDeclaration(function)) {
			read_symbol(reader, function);
			if (read_function(reader, function) && reader->points_to)
				points_to_read_function(reader, function);
		}
	FOR_EACH_GLOBAL(variable, module)
		if (LLVMGetInitializer(variable)) {
			read_symbol(reader, variable);
			flag_symbols_in(reader, LLVMGetInitializer(variable), role_of_variable(variable));
		}
	FOR_EACH_ALIAS(alias, module)
		read_alias(reader, alias);
	FOR_EACH_IFUNC(ifunc, module) {
		read_symbol(reader, ifunc);
		flag_symbols_in(reader, LLVMGetGlobalIFuncResolver(ifunc), SYMBOL_CONSTRUCTOR);
	}
	if (reader->points_to)
		points_to_read_globals(reader, module);
}

/* LLVM's own handler would end the process. */
static void ignore_diagnostic(G_GNUC_UNUSED LLVMDiagnosticInfoRef diagnostic, G_GNUC_UNUSED void *data)
{
}

static LLVMModuleRef parse_bitcode(LLVMContextRef context, ByteRange bitcode)
{
	LLVMMemoryBufferRef buffer =
		LLVMCreateMemoryBufferWithMemoryRange((const char *)bitcode.data, bitcode.size, "", false);
	LLVMModuleRef module;

	LLVMContextSetDiagnosticHandler(context, ignore_diagnostic, NULL);
	LLVMContextSetDiscardValueNames(context, true);
	bool failed = LLVMParseBitcodeInContext2(context, buffer, &module);
	LLVMDisposeMemoryBuffer(buffer);
	return failed ? NULL : module;
}

bool read_unit(Builder *builder, PointsTo *points_to, const Unit *unit, const Site *sites, size_t site_count)
{
	g_autofree char *command = g_strndup((const char *)unit->command.data, unit->command.size);
	g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL), locations = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL), files = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL), table_rows = g_hash_table_new(NULL, NULL);
	Reader reader = {
		.builder = builder,
		.context = LLVMContextCreate(),
		.directory = g_strdelimit(command, COMMAND_SEPARATOR, '\0'),
		.sites = sites,
		.site_count = site_count,
		.symbols = symbols,
		.locations = locations,
		.names = names,
		.files = files,
		.table_rows = table_rows,
		.points_to = points_to,
		.variables = variables,
	};

	LLVMModuleRef module = parse_bitcode(reader.context, unit->bitcode);
	if (module) {
		reader.layout = LLVMGetModuleDataLayout(module);
		reader.tests = read_tests(module);
		read_globals(&reader, module);
		g_array_unref(reader.tests);
	}
	LLVMContextDispose(reader.context);
	return module != NULL;
}
