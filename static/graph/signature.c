#include "signature.h"

#include "ir.h"

#include <glib.h>

static char letter_of(LLVMTypeRef type)
{
	switch (LLVMGetTypeKind(type)) {
	case LLVMVoidTypeKind:
		return 'v';
	case LLVMPointerTypeKind:
		return 'p';
	case LLVMIntegerTypeKind:
		return LLVMGetIntTypeWidth(type) == 64 ? 'l' : 'i';
	default:
		return 'f';
	}
}

const char *signature_of_function(LLVMValueRef function)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(function);
	g_autoptr(GString) letters = g_string_new(NULL);

	g_string_append_c(letters, letter_of(LLVMGetReturnType(type)));
	for (unsigned i = 0; i < LLVMCountParams(function); i++)
		g_string_append_c(letters, letter_of(LLVMTypeOf(LLVMGetParam(function, i))));
	/* Names that start with _ZN are members or in a namespace; a plain C++ function may be cast like a C one. */
	if (g_str_has_prefix(ir_name(function), "_ZN") && !LLVMIsFunctionVarArg(type))
		g_string_append_c(letters, '!');
	return g_intern_string(letters->str);
}

const char *signature_of_call(LLVMValueRef call)
{
	g_autoptr(GString) letters = g_string_new(NULL);

	g_string_append_c(letters, letter_of(LLVMTypeOf(call)));
	for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
		g_string_append_c(letters, letter_of(LLVMTypeOf(LLVMGetOperand(call, i))));
	return g_intern_string(letters->str);
}

bool signature_accepts(const char *function, const char *call)
{
	if (call[0] != 'v' && call[0] != function[0])
		return false;

	size_t i = 1;
	while (call[i] && call[i] == function[i])
		i++;
	return !function[i] || (function[i] == '!' && !call[i]);
}

bool signature_survives_cast(const char *function, const char *call)
{
	size_t i = 1;

	while (call[i] && function[i] && function[i] != '!' && (call[i] == 'f') == (function[i] == 'f'))
		i++;
	return !function[i];
}
