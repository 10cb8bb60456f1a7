/* The strings that a function uses, and the names under which it registers other functions, for the dictionary. */
#include "reader.h"

/* Bytes. A longer string is a message or a table, and not a word of the input's language. */
#define TOKEN_SIZE_MAX 64
/* Variables passed through: a table of structures that point to tables of strings takes three. */
#define TABLE_DEPTH_MAX 3
/* Constants visited for one function, which bounds the cost of a huge table that many functions use. */
#define VISITS_MAX 4096

/* Bytes of a harness's long string that are searched for words. */
#define SCRIPT_SIZE_MAX 4096

typedef struct {
	Reader *reader;
	FunctionId function;
	GHashTable *visited;
} Collector;

/* Without the NULs at its end. Empty if the value is no string. */
static ByteRange string_of(LLVMValueRef value)
{
	size_t size = 0;
	const char *bytes = value && LLVMIsAConstantDataArray(value) && LLVMIsConstantString(value)
				    ? LLVMGetAsString(value, &size)
				    : "";

	while (size > 0 && bytes[size - 1] == '\0')
		size--;
	return (ByteRange){ (const uint8_t *)bytes, size };
}

static Span store(const Collector *collector, ByteRange string)
{
	return (Span){ builder_bytes(collector->reader->builder, (const char *)string.data, string.size), string.size };
}

static void add_token(const Collector *collector, ByteRange string)
{
	Builder *builder = collector->reader->builder;

	g_array_append_vals(builder->tables[TABLE_TOKENS], (Span[]){ store(collector, string) }, 1);
	builder_function(builder, collector->function)->tokens.count++;
}

/* A harness's long string is the script, query or document that each input is used with. */
static void add_words(const Collector *collector, ByteRange script)
{
	for (size_t start = 0, end = 0; start < MIN(script.size, SCRIPT_SIZE_MAX); start = ++end) {
		while (end < script.size && (g_ascii_isalnum(script.data[end]) || script.data[end] == '_'))
			end++;
		if (end > start + 1)
			add_token(collector, (ByteRange){ script.data + start, end - start });
	}
}

static void add_string(const Collector *collector, ByteRange string)
{
	if (string.size && string.size <= TOKEN_SIZE_MAX)
		add_token(collector, string);
	else if (builder_function(collector->reader->builder, collector->function)->flags & FUNCTION_OF_HARNESS)
		add_words(collector, string);
}

/* A row of a table, or the arguments of a call, registers its functions under the first string that it has. */
static void add_registrations(const Collector *collector, LLVMValueRef user, unsigned count)
{
	ByteRange name = { 0 };

	for (unsigned i = 0; i < count && !name.size; i++) {
		LLVMValueRef operand = LLVMGetOperand(user, i);

		name = string_of(LLVMIsAGlobalVariable(operand) ? LLVMGetInitializer(operand) : operand);
	}
	for (unsigned i = 0; i < count && name.size && name.size <= TOKEN_SIZE_MAX; i++)
		if (LLVMIsAFunction(LLVMGetOperand(user, i)))
			g_array_append_vals(
				collector->reader->builder->registered,
				&(RegisteredSymbol){ read_symbol(collector->reader, LLVMGetOperand(user, i)),
						     collector->function, store(collector, name) },
				1);
}

static void collect(Collector *collector, LLVMValueRef value, unsigned depth)
{
	if (!LLVMIsAConstant(value) || LLVMIsAConstantInt(value) || LLVMIsAFunction(value) ||
	    g_hash_table_size(collector->visited) == VISITS_MAX || !g_hash_table_add(collector->visited, value))
		return;

	add_string(collector, string_of(value));
	if (LLVMIsAConstantStruct(value) && g_hash_table_add(collector->reader->table_rows, value))
		add_registrations(collector, value, LLVMGetNumOperands(value));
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

static void read_instruction(Collector *collector, LLVMValueRef instruction)
{
	if (reports_failure(instruction))
		return;
	if (ir_ends_node(instruction))
		add_registrations(collector, instruction, LLVMGetNumArgOperands(instruction));
	for (int i = LLVMGetNumOperands(instruction); i-- > 0;)
		collect(collector, LLVMGetOperand(instruction, i), 0);
}

void read_tokens(Reader *reader, LLVMValueRef function, FunctionId id)
{
	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
	Collector collector = { reader, id, visited };
	LLVMValueRef harness = LLVMGetNamedFunction(LLVMGetGlobalParent(function), "LLVMFuzzerTestOneInput");

	if (harness && !LLVMIsDeclaration(harness))
		builder_function(reader->builder, id)->flags |= FUNCTION_OF_HARNESS;
	FOR_EACH_BLOCK(block, function)
		FOR_EACH_INSTRUCTION(instruction, block)
			read_instruction(&collector, instruction);
}
