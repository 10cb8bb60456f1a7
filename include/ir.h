/* Small conveniences over LLVM's C API, for the pass that writes the bitcode and the graph that reads it. */
#pragma once

#include "sites.h"

#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <stdbool.h>
#include <string.h>

#define FOR_EACH_FUNCTION(f, module) for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
#define FOR_EACH_GLOBAL(g, module) for (LLVMValueRef g = LLVMGetFirstGlobal(module); g; g = LLVMGetNextGlobal(g))
#define FOR_EACH_ALIAS(a, m) for (LLVMValueRef a = LLVMGetFirstGlobalAlias(m); a; a = LLVMGetNextGlobalAlias(a))
#define FOR_EACH_IFUNC(i, m) for (LLVMValueRef i = LLVMGetFirstGlobalIFunc(m); i; i = LLVMGetNextGlobalIFunc(i))
#define FOR_EACH_BLOCK(b, f) for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(f); b; b = LLVMGetNextBasicBlock(b))
#define FOR_EACH_INSTRUCTION(i, b) for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))

static inline const char *ir_name(LLVMValueRef value)
{
	size_t length;
	const char *name = LLVMGetValueName2(value, &length);

	/* A leading \1 marks a name that was given with asm("name"). */
	return length ? name + (name[0] == '\1') : "";
}

static inline LLVMTypeKind ir_type_kind(LLVMValueRef value)
{
	return LLVMGetTypeKind(LLVMTypeOf(value));
}

static inline unsigned ir_attribute_kind(const char *name)
{
	return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static inline bool ir_is_call(LLVMValueRef instruction)
{
	return LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction);
}

/* The name of the function that an instruction calls directly, or "". */
static inline const char *ir_callee_name(LLVMValueRef instruction)
{
	LLVMValueRef callee = ir_is_call(instruction) ? LLVMGetCalledValue(instruction) : NULL;

	return callee && LLVMIsAGlobalValue(callee) ? ir_name(callee) : "";
}

/* Whether the instruction can enter another function, and so ends its node. */
static inline bool ir_ends_node(LLVMValueRef instruction)
{
	if (!ir_is_call(instruction) || LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
		return false;

	const char *name = ir_callee_name(instruction);
	if (strncmp(name, "llvm.", strlen("llvm.")) == 0)
		return strcmp(name, "llvm.eh.sjlj.setjmp") == 0 || strcmp(name, "llvm.eh.sjlj.longjmp") == 0;
	return strcmp(name, NODE_MARKER) != 0 && strcmp(name, HOOK_MARKER) != 0;
}

static inline bool ir_is_hook_marker(LLVMValueRef instruction)
{
	return instruction && strcmp(ir_callee_name(instruction), HOOK_MARKER) == 0;
}

/* An instruction's markers stand right before it. A HOOK_STRING's alone comes after its call. */
static inline LLVMValueRef ir_hook_subject(LLVMValueRef marker)
{
	while (ir_is_hook_marker(marker))
		marker = LLVMGetNextInstruction(marker);
	return marker;
}

static inline uint64_t ir_constant_operand(LLVMValueRef instruction, unsigned index)
{
	return LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, index));
}

static inline bool ir_is_conditional_branch(LLVMValueRef instruction)
{
#if LLVM_VERSION_MAJOR >= 23
	return LLVMGetInstructionOpcode(instruction) == LLVMCondBr;
#else
	return LLVMGetInstructionOpcode(instruction) == LLVMBr && LLVMIsConditional(instruction);
#endif
}

/* The constant that leads to a switch's successor. The first successor is the default, and has none. */
static inline LLVMValueRef ir_switch_case(LLVMValueRef instruction, unsigned successor)
{
#if LLVM_VERSION_MAJOR >= 22
	return LLVMGetSwitchCaseValue(instruction, successor);
#else
	return LLVMGetOperand(instruction, 2 * successor);
#endif
}
