/* Chooses the operands that the program can be made to hand to the runtime. */
#include "mark.h"

#define NO_ARGUMENT (-1)

typedef struct {
	const char *name;
	int first, second, length; /* argument indexes */
} BytesFunction;

/* Those that is_named_as_comparison() does not find. */
static const BytesFunction bytes_functions[] = {
	{ "bcmp", 0, 1, 2 },
	{ "memmem", 0, 2, 3 },
	{ "strcoll", 0, 1, NO_ARGUMENT },
	{ "strstr", 0, 1, NO_ARGUMENT },
	{ "strcasestr", 0, 1, NO_ARGUMENT },
	{ "g_str_has_prefix", 0, 1, NO_ARGUMENT },
};

/* Every integer argument of these is a size or a count. */
static const char *const sized_functions[] = {
	"malloc",
	"calloc",
	"realloc",
	"reallocarray",
	"aligned_alloc",
	"_Znwm",
	"_Znam",
	"_ZnwmRKSt9nothrow_t",
	"_ZnamRKSt9nothrow_t",
	"memcpy",
	"memmove",
	"memset",
	"strncpy",
	"strncat",
	"fread",
	"__memcpy_chk",
	"__memmove_chk",
	"__memset_chk",
	NULL,
};

static bool fits_register(LLVMValueRef value)
{
	if (ir_type_kind(value) != LLVMIntegerTypeKind)
		return false;

	unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(value));
	return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

static bool is_variable(LLVMValueRef value)
{
	return fits_register(value) && !LLVMIsConstant(value);
}

static void mark_variable(Marker *marker, LLVMValueRef instruction, HookKind kind, unsigned operand)
{
	LLVMValueRef value = LLVMGetOperand(instruction, operand);

	if (is_variable(value))
		mark_hook(marker, instruction, kind, &value, 1);
}

/* A float's bits are what a binary input holds, and their neighbours as integers are its neighbours too. */
static LLVMValueRef bits_of(Marker *marker, LLVMValueRef compare, unsigned operand)
{
	LLVMValueRef value = LLVMGetOperand(compare, operand);
	LLVMTypeKind kind = ir_type_kind(value);

	if (kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind)
		return value;
	LLVMPositionBuilderBefore(marker->builder, compare);
	return LLVMBuildBitCast(marker->builder, value,
				LLVMIntTypeInContext(marker->context, kind == LLVMFloatTypeKind ? 32 : 64), "");
}

static void mark_compare(Marker *marker, LLVMValueRef compare)
{
	bool swap = LLVMIsConstant(LLVMGetOperand(compare, 0));
	LLVMValueRef operands[] = { bits_of(marker, compare, swap), bits_of(marker, compare, !swap) };

	if (is_variable(operands[0]) && (is_variable(operands[1]) || LLVMIsAConstantInt(operands[1])))
		mark_hook(marker, compare, HOOK_COMPARE, operands, G_N_ELEMENTS(operands));
}

/* A program may have a function of its own by one of these names, so the argument types are checked. */
static void mark_bytes(Marker *marker, LLVMValueRef call, const BytesFunction *function)
{
	if ((int)LLVMGetNumArgOperands(call) <= MAX(function->second, function->length))
		return;

	LLVMTypeRef size_type = LLVMInt64TypeInContext(marker->context);
	LLVMValueRef operands[] = {
		LLVMGetOperand(call, function->first),
		LLVMGetOperand(call, function->second),
		function->length == NO_ARGUMENT ? LLVMConstNull(size_type) : LLVMGetOperand(call, function->length),
	};
	if (ir_type_kind(operands[0]) != LLVMPointerTypeKind || ir_type_kind(operands[1]) != LLVMPointerTypeKind ||
	    !fits_register(operands[2]))
		return;
	LLVMPositionBuilderBefore(marker->builder, call);
	operands[2] = LLVMBuildZExtOrBitCast(marker->builder, operands[2], size_type, "");
	mark_hook(marker, call, HOOK_BYTES, operands, G_N_ELEMENTS(operands));
}

/* strcmp and memcmp, and what libraries and programs call their own: g_strcmp0, str_equal, streq. */
static bool is_named_as_comparison(const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);

	return !g_str_has_prefix(name, "_Z") && (strstr(lower, "str") || strstr(lower, "mem")) &&
	       (strstr(lower, "cmp") || strstr(lower, "eq"));
}

static void mark_call(Marker *marker, LLVMValueRef call)
{
	const char *name = ir_callee_name(call);

	if (LLVMIsAMemIntrinsic(call) || g_strv_contains(sized_functions, name))
		for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
			mark_variable(marker, call, HOOK_VALUE, i);
	for (size_t i = 0; i < G_N_ELEMENTS(bytes_functions); i++)
		if (strcmp(name, bytes_functions[i].name) == 0)
			mark_bytes(marker, call, &bytes_functions[i]);
	if (is_named_as_comparison(name))
		mark_bytes(marker, call,
			   &(BytesFunction){ name, 0, 1, LLVMGetNumArgOperands(call) == 3 ? 2 : NO_ARGUMENT });
}

void mark_hooks_of(Marker *marker, LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMICmp:
	case LLVMFCmp:
		mark_compare(marker, instruction);
		break;
	case LLVMSwitch:
		mark_variable(marker, instruction, HOOK_SWITCH, 0);
		break;
	case LLVMGetElementPtr:
		for (int i = 1; i < LLVMGetNumOperands(instruction); i++)
			mark_variable(marker, instruction, HOOK_VALUE, i);
		break;
	case LLVMSDiv:
	case LLVMUDiv:
	case LLVMSRem:
	case LLVMURem:
		mark_variable(marker, instruction, HOOK_VALUE, 1);
		break;
	case LLVMCall:
	case LLVMInvoke:
		mark_call(marker, instruction);
		break;
	default:
		break;
	}
}
