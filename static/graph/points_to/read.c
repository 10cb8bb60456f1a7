/* Constraints for what a unit does with its values: stores, calls, returns and initialisers. */
#include "values.h"

/* Bytes of a copy of known size that are followed word by word. It covers structures; what is longer is an array. */
#define EXACT_COPY_MAX 512

static Span add_arguments(Reader *reader, LLVMValueRef user, unsigned count,
			  LLVMValueRef (*get)(LLVMValueRef, unsigned))
{
	GArray *arguments = reader->points_to->arguments;

	for (unsigned i = 0; i < count; i++) {
		Variable variable = value_variable(reader, get(user, i));
		g_array_append_val(arguments, variable);
	}
	return (Span){ arguments->len - count, count };
}

static void read_call_site(Reader *reader, LLVMValueRef instruction)
{
	const Call *call = &g_array_index(reader->builder->calls, Call, reader->points_to->calls->len);
	CallSite site = {
		.ports.arguments =
			add_arguments(reader, instruction, LLVMGetNumArgOperands(instruction), LLVMGetOperand),
		.target = value_variable(reader, LLVMGetCalledValue(instruction)),
		.signature = call->callee && !(call->callee->flags & SYMBOL_IFUNC) ? NULL : call->signature,
	};

	site.ports.result = value_variable(reader, instruction);
	g_array_append_val(reader->points_to->calls, site);
}

/* `size` is NULL if it is not known. */
static void read_copy(Reader *reader, LLVMValueRef call, LLVMValueRef size)
{
	Address to = value_address(reader, LLVMGetOperand(call, 0)),
		from = value_address(reader, LLVMGetOperand(call, 1));

	if (!size || !LLVMIsAConstantInt(size) || LLVMConstIntGetZExtValue(size) > EXACT_COPY_MAX ||
	    to.offset % WORD_SIZE != 0) {
		constrain_move(reader->points_to, to.base, OFFSET_ANY, from.base, OFFSET_ANY);
		return;
	}
	for (int64_t at = 0; at + WORD_SIZE <= LLVMConstIntGetSExtValue(size); at += WORD_SIZE)
		constrain_move(reader->points_to, to.base, offset_add(to.offset, at), from.base,
			       offset_add(from.offset, at));
}

/* A va_list points to the area that holds the arguments. */
static void read_va_start(Reader *reader, LLVMValueRef call, const Ports *function)
{
	Variable area = variable_new_object(reader->points_to);

	constrain(reader->points_to, CONSTRAINT_STORE, area, function->rest, OFFSET_ANY);
	constrain(reader->points_to, CONSTRAINT_STORE, value_variable(reader, LLVMGetOperand(call, 0)), area,
		  OFFSET_ANY);
}

/* Gathers, scatters and masked accesses: any argument may be the address, and any the value. */
static void read_vector_access(Reader *reader, LLVMValueRef call)
{
	PointsTo *analysis = reader->points_to;
	Variable operands = variable_new(analysis);

	for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
		constrain(analysis, CONSTRAINT_COPY, operands, value_variable(reader, LLVMGetOperand(call, i)), 0);
	constrain(analysis, CONSTRAINT_LOAD, value_variable(reader, call), operands, OFFSET_ANY);
	if (ir_type_kind(call) == LLVMVoidTypeKind)
		constrain(analysis, CONSTRAINT_STORE, operands, operands, OFFSET_ANY);
}

static void read_any_call(Reader *reader, LLVMValueRef call, const Ports *function)
{
	const char *name = ir_callee_name(call);

	if (ir_ends_node(call))
		read_call_site(reader, call);
	else if (g_str_has_prefix(name, "llvm.memcpy") || g_str_has_prefix(name, "llvm.memmove"))
		read_copy(reader, call, LLVMGetOperand(call, 2));
	else if (g_str_has_prefix(name, "llvm.va_copy"))
		read_copy(reader, call, NULL);
	else if (g_str_has_prefix(name, "llvm.va_start"))
		read_va_start(reader, call, function);
	else if (g_str_has_prefix(name, "llvm.masked."))
		read_vector_access(reader, call);
}

static void read_effect(Reader *reader, LLVMValueRef instruction, const Ports *function)
{
	int last = LLVMGetNumOperands(instruction) - 1;

	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMStore:
		constrain_access(reader, CONSTRAINT_STORE, LLVMGetOperand(instruction, 1),
				 LLVMGetOperand(instruction, 0));
		break;
	case LLVMAtomicRMW:
	case LLVMAtomicCmpXchg:
		constrain_access(reader, CONSTRAINT_STORE, LLVMGetOperand(instruction, 0),
				 LLVMGetOperand(instruction, last));
		break;
	case LLVMRet:
		if (last == 0)
			constrain(reader->points_to, CONSTRAINT_COPY, function->result,
				  value_variable(reader, LLVMGetOperand(instruction, 0)), 0);
		break;
	case LLVMCall:
	case LLVMInvoke:
		read_any_call(reader, instruction, function);
		break;
	default:
		break;
	}
}

/* Whether a pointer is only tested, filled and returned, so that nothing but the caller can come to hold it. */
static bool is_only_returned(LLVMValueRef value)
{
	for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef user = LLVMGetUser(use);
		if (!LLVMIsAICmpInst(user) && !LLVMIsAMemSetInst(user) && !LLVMIsAReturnInst(user) &&
		    !(LLVMIsAPHINode(user) && !LLVMIsAPHINode(value) && is_only_returned(user)))
			return false;
	}
	return true;
}

/* Narrows `callee` to the one function whose result the value is, if it is not NULL. False if there is no such one. */
static bool find_source(Reader *reader, LLVMValueRef value, const Symbol **callee)
{
	if (LLVMIsAConstantPointerNull(value))
		return true;
	if (!ir_ends_node(value) || !is_only_returned(value))
		return false;

	const Symbol *source = read_symbol(reader, LLVMGetCalledValue(value)), *earlier = *callee;
	*callee = source;
	return source && (!earlier || earlier == source);
}

static const Symbol *wrapped_function(Reader *reader, LLVMValueRef function)
{
	const Symbol *callee = NULL;

	FOR_EACH_BLOCK(block, function) {
		LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
		if (!LLVMIsAReturnInst(end) || LLVMGetNumOperands(end) == 0)
			continue;

		LLVMValueRef result = LLVMGetOperand(end, 0);
		for (unsigned i = 0; LLVMIsAPHINode(result) && i < LLVMCountIncoming(result); i++)
			if (!find_source(reader, LLVMGetIncomingValue(result, i), &callee))
				return NULL;
		if (!LLVMIsAPHINode(result) && !find_source(reader, result, &callee))
			return NULL;
	}
	return callee;
}

void points_to_read_function(Reader *reader, LLVMValueRef function)
{
	PointsTo *analysis = reader->points_to;
	Ports ports = {
		.arguments = add_arguments(reader, function, LLVMCountParams(function), LLVMGetParam),
		.rest = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) ? variable_new(analysis) : NO_VARIABLE,
		.wrapped = wrapped_function(reader, function),
	};

	ports.result = variable_new(analysis);
	g_array_append_val(analysis->bodies, ports);
	FOR_EACH_BLOCK(block, function)
		FOR_EACH_INSTRUCTION(instruction, block)
			read_effect(reader, instruction, &ports);
}

static void read_initialiser(Reader *reader, LLVMValueRef variable, Offset offset, LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	if (!LLVMIsAConstantStruct(value) && !LLVMIsAConstantArray(value) && !LLVMIsAConstantVector(value)) {
		Variable initial = value_variable(reader, value);
		if (initial != NO_VARIABLE)
			constrain(reader->points_to, CONSTRAINT_INITIALISE, value_variable(reader, variable), initial,
				  offset);
		return;
	}
	for (int i = 0; i < LLVMGetNumOperands(value); i++) {
		uint64_t at = LLVMIsAConstantStruct(value)
				      ? LLVMOffsetOfElement(reader->layout, type, i)
				      : i * LLVMABISizeOfType(reader->layout, LLVMGetElementType(type));
		read_initialiser(reader, variable, offset_add(offset, (int64_t)at), LLVMGetOperand(value, i));
	}
}

void points_to_read_globals(Reader *reader, LLVMModuleRef module)
{
	PointsTo *analysis = reader->points_to;

	FOR_EACH_GLOBAL(variable, module) {
		if (!LLVMGetInitializer(variable) || g_str_has_prefix(ir_name(variable), "llvm."))
			continue;
		read_initialiser(reader, variable, 0, LLVMGetInitializer(variable));
		/* Variables in a section of their own are a table that the program walks, from __start_NAME on. */
		if (LLVMGetSection(variable) && *LLVMGetSection(variable)) {
			g_autofree char *start = g_strconcat("__start_", LLVMGetSection(variable), NULL);
			g_autofree char *stop = g_strconcat("__stop_", LLVMGetSection(variable), NULL);
			for (const char *const *name = (const char *[]){ start, stop, NULL }; *name; name++)
				constrain(analysis, CONSTRAINT_COPY,
					  variable_of_symbol(analysis, builder_symbol(reader->builder, *name, false)),
					  value_variable(reader, variable), OFFSET_ANY);
		}
	}
	FOR_EACH_ALIAS(alias, module)
		if (!(read_symbol(reader, alias)->flags & SYMBOL_FUNCTION))
			constrain(analysis, CONSTRAINT_COPY, value_variable(reader, alias),
				  value_variable(reader, LLVMAliasGetAliasee(alias)), 0);
	/* The loader calls the resolver, and makes the result the function's address. */
	FOR_EACH_IFUNC(ifunc, module) {
		constrain(analysis, CONSTRAINT_COPY, analysis->escaped,
			  value_variable(reader, LLVMGetGlobalIFuncResolver(ifunc)), 0);
		constrain(analysis, CONSTRAINT_COPY, value_variable(reader, ifunc), analysis->escaped, 0);
	}
}
