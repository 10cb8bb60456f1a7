/* Cuts functions into the nodes of graph.h, by putting a marker at the start of each. */
#include "mark.h"

#include "pass.h"

#include <llvm/Config/llvm-config.h>

bool pass_applies(LLVMModuleRef module)
{
	size_t length;
	const char *assembly = LLVMGetModuleInlineAsm(module, &length);

	return g_str_has_prefix(LLVMGetTarget(module), "x86_64") &&
	       LLVMPointerSize(LLVMGetModuleDataLayout(module)) == sizeof(uint64_t) &&
	       !g_strstr_len(assembly ?: "", (gssize)length, UNIT_LABEL);
}

void pass_keep_calls_apart(LLVMModuleRef module)
{
	LLVMAttributeRef no_merge =
		LLVMCreateEnumAttribute(LLVMGetModuleContext(module), ir_attribute_kind("nomerge"), 0);

	FOR_EACH_FUNCTION(function, module)
		FOR_EACH_BLOCK(block, function)
			FOR_EACH_INSTRUCTION(instruction, block)
				if (ir_ends_node(instruction) || LLVMIsAMemIntrinsic(instruction))
					LLVMAddCallSiteAttribute(instruction, LLVMAttributeFunctionIndex, no_merge);
}

static LLVMValueRef declare_marker(LLVMModuleRef module, const char *name)
{
	LLVMContextRef context = LLVMGetModuleContext(module);
	LLVMValueRef function =
		LLVMAddFunction(module, name, LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, true));

	LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
				LLVMCreateEnumAttribute(context, ir_attribute_kind("nounwind"), 0));
	return function;
}

/* Numbers the marker in arguments[MARKER_NUMBER], and hides it from the sanitizers. */
static void add_marker(Marker *marker, LLVMValueRef before, LLVMValueRef callee, LLVMValueRef *arguments,
		       unsigned count)
{
	arguments[MARKER_NUMBER] = LLVMConstInt(LLVMInt32TypeInContext(marker->context), marker->count++, false);
	LLVMPositionBuilderBefore(marker->builder, before);

	LLVMValueRef call =
		LLVMBuildCall2(marker->builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
	LLVMSetMetadata(call, LLVMGetMDKindIDInContext(marker->context, "nosanitize", strlen("nosanitize")),
			LLVMMetadataAsValue(marker->context, LLVMMDNodeInContext2(marker->context, NULL, 0)));
}

static void mark_node(Marker *marker, LLVMValueRef before)
{
	LLVMValueRef number;

	add_marker(marker, before, marker->node_marker, &number, 1);
	g_hash_table_remove_all(marker->structures);
}

void mark_hook(Marker *marker, LLVMValueRef before, HookKind kind, const LLVMValueRef *operands, unsigned count)
{
	LLVMValueRef arguments[MARKER_OPERANDS + HOOK_OPERANDS_MAX];

	arguments[MARKER_KIND] = LLVMConstInt(LLVMInt32TypeInContext(marker->context), kind, false);
	for (unsigned i = 0; i < count; i++)
		arguments[MARKER_OPERANDS + i] = operands[i];
	add_marker(marker, before, marker->hook_marker, arguments, MARKER_OPERANDS + count);
}

static LLVMValueRef first_real_instruction(LLVMBasicBlockRef block)
{
	LLVMValueRef instruction = LLVMGetFirstInstruction(block);

	while (LLVMIsAPHINode(instruction) || LLVMIsALandingPadInst(instruction) || LLVMIsAAllocaInst(instruction))
		instruction = LLVMGetNextInstruction(instruction);
	return instruction;
}

/* Nothing may stand between such a call and its return. Before version 18 only the call's text tells. */
static bool must_be_tail_call(LLVMValueRef call)
{
#if LLVM_VERSION_MAJOR >= 18
	return LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail;
#else
	if (!LLVMIsTailCall(call))
		return false;

	char *text = LLVMPrintValueToString(call);
	bool must = strstr(text, "musttail call ") != NULL;
	LLVMDisposeMessage(text);
	return must;
#endif
}

/* Returns whether the block makes a call. */
static bool mark_block(Marker *marker, LLVMBasicBlockRef block)
{
	LLVMValueRef instruction = first_real_instruction(block);
	bool calls = false;

	mark_node(marker, instruction);
	for (LLVMValueRef next; instruction; instruction = next) {
		next = LLVMGetNextInstruction(instruction);
		mark_hooks_of(marker, instruction);
		mark_accesses_of(marker, instruction);
		if (!ir_ends_node(instruction))
			continue;
		calls = true;
		if (next && !LLVMIsAUnreachableInst(next) && !must_be_tail_call(instruction)) {
			mark_node(marker, next);
			mark_written_string(marker, instruction, next);
		}
	}
	return calls;
}

static void mark_function(Marker *marker, LLVMValueRef function)
{
	bool calls = false;

	FOR_EACH_BLOCK(block, function)
		calls |= mark_block(marker, block);
	if (calls) {
		LLVMValueRef entry_marker = first_real_instruction(LLVMGetEntryBasicBlock(function));
		mark_hook(marker, LLVMGetNextInstruction(entry_marker), HOOK_ENTRY, NULL, 0);
	}
}

static bool can_hold_slots(LLVMValueRef function)
{
	return !LLVMIsDeclaration(function) && LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage &&
	       !LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, ir_attribute_kind("naked"));
}

/* The dynamic loader calls it before the program's relocations are done, when no hook can run yet. */
static bool is_resolver(LLVMModuleRef module, LLVMValueRef function)
{
	for (LLVMValueRef ifunc = LLVMGetFirstGlobalIFunc(module); ifunc; ifunc = LLVMGetNextGlobalIFunc(ifunc))
		if (LLVMGetGlobalIFuncResolver(ifunc) == function)
			return true;
	return false;
}

void pass_mark(LLVMModuleRef module)
{
	g_autoptr(GHashTable) structures = g_hash_table_new(NULL, NULL);
	Marker marker = {
		.structures = structures,
		.context = LLVMGetModuleContext(module),
		.builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module)),
		.layout = LLVMGetModuleDataLayout(module),
		.node_marker = declare_marker(module, NODE_MARKER),
		.hook_marker = declare_marker(module, HOOK_MARKER),
	};

	FOR_EACH_FUNCTION(function, module)
		if (can_hold_slots(function) && !is_resolver(module, function))
			mark_function(&marker, function);
	LLVMDisposeBuilder(marker.builder);
	embed_unit(module);
}
