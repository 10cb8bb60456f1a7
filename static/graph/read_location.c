/* Places in the source, from debug information. */
#include "reader.h"
#include "report.h"

#include <llvm-c/DebugInfo.h>

/* The C API has no accessors for these operands of a local scope. */
enum {
	OPERAND_PARENT_SCOPE = 1,
	OPERAND_NAME = 2,
	OPERAND_LINKAGE_NAME = 3
};

static LLVMValueRef operand_of(const Reader *reader, LLVMMetadataRef node, unsigned index)
{
	return LLVMGetOperand(LLVMMetadataAsValue(reader->context, node), index);
}

static bool recall(GHashTable *ids, LLVMMetadataRef key, uint32_t *id)
{
	void *value = NULL;
	bool known = g_hash_table_lookup_extended(ids, key, NULL, &value);

	*id = GPOINTER_TO_UINT(value);
	return known;
}

static uint32_t remember(GHashTable *ids, LLVMMetadataRef key, uint32_t id)
{
	g_hash_table_insert(ids, key, GUINT_TO_POINTER(id));
	return id;
}

static LLVMMetadataRef subprogram_of(const Reader *reader, LLVMMetadataRef scope)
{
	while (LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
		scope = LLVMValueAsMetadata(operand_of(reader, scope, OPERAND_PARENT_SCOPE));
	return scope;
}

static StringId name_of(Reader *reader, LLVMMetadataRef subprogram)
{
	StringId id;
	if (recall(reader->names, subprogram, &id))
		return id;

	LLVMValueRef text =
		operand_of(reader, subprogram, OPERAND_LINKAGE_NAME) ?: operand_of(reader, subprogram, OPERAND_NAME);
	unsigned length = 0;
	const char *characters = text ? LLVMGetMDString(text, &length) : "";
	g_autofree char *name = g_strndup(characters, length);
	return remember(reader->names, subprogram, builder_string(reader->builder, function_name_normalise(name)));
}

static StringId file_of(Reader *reader, LLVMMetadataRef scope)
{
	LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
	StringId id = 0;
	if (!file || recall(reader->files, file, &id))
		return id;

	unsigned name_length, folder_length;
	const char *name_text = LLVMDIFileGetFilename(file, &name_length);
	const char *folder_text = LLVMDIFileGetDirectory(file, &folder_length);
	g_autofree char *name = g_strndup(name_text ?: "", name_length);
	g_autofree char *folder = g_strndup(folder_text ?: "", folder_length);
	/* -fdebug-prefix-map can make the folder relative. */
	g_autofree char *base = g_canonicalize_filename(folder, reader->directory);
	g_autofree char *path = g_canonicalize_filename(name, base);
	return remember(reader->files, file, builder_string(reader->builder, path));
}

static LocationId location_of(Reader *reader, LLVMMetadataRef debug_location)
{
	LocationId id;
	if (!debug_location)
		return GRAPH_NONE;
	if (recall(reader->locations, debug_location, &id))
		return id;

	LLVMMetadataRef scope = LLVMDILocationGetScope(debug_location), subprogram = subprogram_of(reader, scope);
	Location location = {
		.function = name_of(reader, subprogram),
		.file = file_of(reader, scope),
		.line = LLVMDILocationGetLine(debug_location),
		.column = LLVMDILocationGetColumn(debug_location),
		.function_line = LLVMDISubprogramGetLine(subprogram),
		.inlined_at = location_of(reader, LLVMDILocationGetInlinedAt(debug_location)),
	};
	return remember(reader->locations, debug_location, builder_location(reader->builder, &location));
}

LocationId read_location(Reader *reader, LLVMValueRef instruction)
{
	return location_of(reader, LLVMInstructionGetDebugLoc(instruction));
}

FunctionId read_function_header(Reader *reader, LLVMValueRef function)
{
	Builder *builder = reader->builder;
	LLVMMetadataRef subprogram = LLVMGetSubprogram(function);

	if (!subprogram)
		return builder_add_function(builder,
					    builder_string(builder, function_name_normalise(ir_name(function))),
					    builder_string(builder, ""), 0);
	return builder_add_function(builder, name_of(reader, subprogram), file_of(reader, subprogram),
				    LLVMDISubprogramGetLine(subprogram));
}
