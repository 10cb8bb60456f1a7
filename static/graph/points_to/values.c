#include "values.h"

/* Values followed back from one use, which bounds the stack. Only generated code has more; it gets types alone. */
#define DEPTH_MAX 4000

/* Whether a value of the type may hold a pointer. The optimiser moves pointers as 64-bit integers, too. */
static bool type_holds_pointer(LLVMTypeRef type)
{
	switch (LLVMGetTypeKind(type)) {
	case LLVMPointerTypeKind:
		return true;
	case LLVMIntegerTypeKind:
		return LLVMGetIntTypeWidth(type) >= 64;
	case LLVMVectorTypeKind:
	case LLVMArrayTypeKind:
		return type_holds_pointer(LLVMGetElementType(type));
	case LLVMStructTypeKind:
		for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
			if (type_holds_pointer(LLVMStructGetTypeAtIndex(type, i)))
				return true;
		return false;
	default:
		return false;
	}
}

Offset offset_add(Offset offset, int64_t addition)
{
	Offset sum;

	if (offset == OFFSET_ANY || __builtin_add_overflow(offset, addition, &sum))
		return OFFSET_ANY;
	return sum == OFFSET_VIRTUAL_TABLE ? OFFSET_ANY : sum;
}

/* 0 for a value that is neither an instruction nor a constant expression. */
static LLVMOpcode opcode_of(LLVMValueRef value)
{
	return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

static Offset element_offset(const Reader *reader, LLVMValueRef element)
{
	LLVMTypeRef type = LLVMGetGEPSourceElementType(element);
	Offset offset = 0;

	for (int i = 1; i < LLVMGetNumOperands(element); i++) {
		LLVMValueRef operand = LLVMGetOperand(element, i);
		if (!LLVMIsAConstantInt(operand))
			return OFFSET_ANY;

		int64_t index = LLVMConstIntGetSExtValue(operand), step;
		if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
			step = (int64_t)LLVMOffsetOfElement(reader->layout, type, index);
			type = LLVMStructGetTypeAtIndex(type, index);
		} else {
			type = i > 1 ? LLVMGetElementType(type) : type;
			if (__builtin_mul_overflow(index, LLVMABISizeOfType(reader->layout, type), &step))
				return OFFSET_ANY;
		}
		offset = offset_add(offset, step);
	}
	return offset;
}

Address value_address(Reader *reader, LLVMValueRef pointer)
{
	Offset offset = 0;

	/* In unreachable code a value may be its own operand. */
	for (unsigned depth = 0; opcode_of(pointer) == LLVMGetElementPtr && depth < DEPTH_MAX; depth++) {
		Offset step = element_offset(reader, pointer);
		offset = step == OFFSET_ANY ? OFFSET_ANY : offset_add(offset, step);
		pointer = LLVMGetOperand(pointer, 0);
	}
	return (Address){ value_variable(reader, pointer), offset };
}

void constrain_access(Reader *reader, ConstraintKind kind, LLVMValueRef pointer, LLVMValueRef value)
{
	Variable variable = value_variable(reader, value);
	if (variable == NO_VARIABLE)
		return;

	Address address = value_address(reader, pointer);
	int64_t size = (int64_t)LLVMStoreSizeOfType(reader->layout, LLVMTypeOf(value));
	for (int64_t at = 0; at < size; at += WORD_SIZE)
		constrain(reader->points_to, kind, kind == CONSTRAINT_LOAD ? variable : address.base,
			  kind == CONSTRAINT_LOAD ? address.base : variable, offset_add(address.offset, at));
}

static void copy_operands(Reader *reader, Variable variable, LLVMValueRef value, Offset offset)
{
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		constrain(reader->points_to, CONSTRAINT_COPY, variable,
			  value_variable(reader, LLVMGetOperand(value, i)), offset);
}

/* clang says so in the type that it gives the access for alias analysis, when it optimises. */
static bool loads_virtual_table(const Reader *reader, LLVMValueRef load)
{
	static const char name[] = "vtable pointer";
	LLVMValueRef tag = LLVMGetMetadata(load, LLVMGetMDKindIDInContext(reader->context, "tbaa", strlen("tbaa")));
	unsigned length = 0;
	const char *type = tag ? LLVMGetMDString(LLVMGetOperand(LLVMGetOperand(tag, 0), 0), &length) : NULL;

	return length == strlen(name) && memcmp(type, name, length) == 0;
}

static void define_virtual_table(Reader *reader, Variable variable, LLVMValueRef object)
{
	Address address = value_address(reader, object);
	Variable loaded = variable_new(reader->points_to);

	constrain(reader->points_to, CONSTRAINT_LOAD, loaded, address.base, address.offset);
	constrain(reader->points_to, CONSTRAINT_COPY, variable, loaded, OFFSET_VIRTUAL_TABLE);
}

static void define(Reader *reader, Variable variable, LLVMValueRef value)
{
	switch ((int)opcode_of(value)) {
	case LLVMGetElementPtr: {
		Address address = value_address(reader, value);
		constrain(reader->points_to, CONSTRAINT_COPY, variable, address.base, address.offset);
		break;
	}
	case LLVMLoad:
		if (loads_virtual_table(reader, value)) {
			define_virtual_table(reader, variable, LLVMGetOperand(value, 0));
			break;
		}
		G_GNUC_FALLTHROUGH;
	case LLVMAtomicRMW:
	case LLVMAtomicCmpXchg:
		constrain_access(reader, CONSTRAINT_LOAD, LLVMGetOperand(value, 0), value);
		break;
	case LLVMSub:
		/* The distance between two pointers is not one. */
		if (opcode_of(LLVMGetOperand(value, 1)) != LLVMPtrToInt)
			copy_operands(reader, variable, value, OFFSET_ANY);
		break;
	case LLVMAdd:
	case LLVMShl ... LLVMXor:
		copy_operands(reader, variable, value, OFFSET_ANY);
		break;
	case LLVMMul ... LLVMFRem:
	case LLVMLandingPad:
		break;
	case LLVMCall:
	case LLVMInvoke:
		/* An intrinsic or inline assembly hands its arguments on. A real call's result is bound later. */
		for (unsigned i = 0; !ir_ends_node(value) && i < LLVMGetNumArgOperands(value); i++)
			constrain(reader->points_to, CONSTRAINT_COPY, variable,
				  value_variable(reader, LLVMGetOperand(value, i)), 0);
		break;
	default:
		if (LLVMIsAUser(value))
			copy_operands(reader, variable, value, 0);
	}
}

/* Strings and tables of numbers lead to no function, and there are thousands of them. */
static bool is_plain_data(LLVMValueRef value)
{
	if (LLVMIsAGlobalVariable(value))
		return LLVMIsGlobalConstant(value) && LLVMGetInitializer(value) &&
		       !type_holds_pointer(LLVMGlobalGetValueType(value));
	return LLVMIsABlockAddress(value) ||
	       (LLVMIsAConstant(value) && !LLVMIsAGlobalValue(value) && LLVMGetNumOperands(value) == 0);
}

Variable value_variable(Reader *reader, LLVMValueRef value)
{
	PointsTo *analysis = reader->points_to;

	if (!type_holds_pointer(LLVMTypeOf(value)) || LLVMIsAInlineAsm(value) || is_plain_data(value))
		return NO_VARIABLE;
	if (LLVMIsAGlobalValue(value))
		return variable_of_symbol(analysis, read_symbol(reader, value));

	Variable variable = GPOINTER_TO_UINT(g_hash_table_lookup(reader->variables, value));
	if (variable != NO_VARIABLE)
		return variable;
	if (reader->value_depth == DEPTH_MAX) {
		reader->points_to->incomplete = true;
		return NO_VARIABLE;
	}

	variable = LLVMIsAAllocaInst(value) ? variable_new_object(analysis) : variable_new(analysis);
	g_hash_table_insert(reader->variables, value, GUINT_TO_POINTER(variable));
	reader->value_depth++;
	if (!LLVMIsAAllocaInst(value))
		define(reader, variable, value);
	reader->value_depth--;
	return variable;
}
