/* The strings that a function uses, for the dictionary. */
#include "reader.h"

/* Bytes. A longer string is a message or a table, and not a word of the input's language. */
#define TOKEN_SIZE_MAX 64
/* Variables passed through: a table of structures that point to tables of strings takes three. */
#define TABLE_DEPTH_MAX 3
/* Constants visited for one function, which bounds the cost of a huge table that many functions use. */
#define VISITS_MAX 4096

typedef struct {
	Builder *builder;
	Span *tokens;
	GHashTable *visited;
} Collector;

static void add_token(Collector *collector, LLVMValueRef string)
{
	size_t size;
	const char *bytes = LLVMGetAsString(string, &size);

	while (size > 0 && bytes[size - 1] == '\0')
		size--;
	if (size == 0 || size > TOKEN_SIZE_MAX)
		return;

	Span token = { builder_bytes(collector->builder, bytes, size), size };
	g_array_append_val(collector->builder->tables[TABLE_TOKENS], token);
	collector->tokens->count++;
}

static void collect(Collector *collector, LLVMValueRef value, unsigned depth)
{
	if (!LLVMIsAConstant(value) || LLVMIsAConstantInt(value) || LLVMIsAFunction(value) ||
	    g_hash_table_size(collector->visited) == VISITS_MAX || !g_hash_table_add(collector->visited, value))
		return;

	if (LLVMIsAConstantDataArray(value) && LLVMIsConstantString(value))
		add_token(collector, value);
	/* A variable's operand is its initialiser. C++ type information holds names that no input does. */
	if (LLVMIsAGlobalVariable(value) && (++depth > TABLE_DEPTH_MAX || g_str_has_prefix(ir_name(value), "_ZT")))
		return;
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		collect(collector, LLVMGetOperand(value, i), depth);
}

/* Such calls are given file names and the text of conditions. */
static bool reports_failure(LLVMValueRef instruction)
{
	const char *callee = ir_callee_name(instruction);

	return g_str_has_prefix(callee, "__ubsan_") || strcmp(callee, "__assert_fail") == 0;
}

void read_tokens(Reader *reader, LLVMValueRef function, FunctionId id)
{
	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
	Collector collector = { reader->builder, &builder_function(reader->builder, id)->tokens, visited };

	FOR_EACH_BLOCK(block, function)
		FOR_EACH_INSTRUCTION(instruction, block)
			for (int i = reports_failure(instruction) ? 0 : LLVMGetNumOperands(instruction); i-- > 0;)
				collect(&collector, LLVMGetOperand(instruction, i), 0);
}
