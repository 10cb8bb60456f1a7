/* Replaces each marker with the inline assembly of its slot, its Site record and, for a hook, its stub. */
#include "mark.h"
#include "pass.h"

#define TEXT_OF(...) #__VA_ARGS__
#define BYTES(list) ".byte " TEXT_OF(list) "\n"

/* Bytes below the stack pointer that a leaf function may be using. */
#define RED_ZONE 128

/* In every slot, operand 0 is the number of its function and operand 1 its own. */
#define FUNCTION_LABEL ".Lebfuzz_function${0:c}"
#define SLOT_LABEL ".Lebfuzz_slot${:uid}"
#define STUB_LABEL ".Lebfuzz_stub${:uid}"
#define RESUME_LABEL ".Lebfuzz_resume${:uid}"

/* "o" ties the record to the function's section for --gc-sections, and "?" puts it in the function's COMDAT group. */
#define SITE_RECORD(stub)                                                      \
	".pushsection " SITES_SECTION ",\"o?\",@progbits," FUNCTION_LABEL "\n" \
	".long " UNIT_LABEL ",${1:c}," SLOT_LABEL "," stub "\n.popsection\n"

typedef struct {
	GString *text, *constraints;
	LLVMValueRef operands[2 + 2 * HOOK_OPERANDS_MAX];
	unsigned count;
} Assembly;

static Assembly assembly_start(LLVMValueRef function_number)
{
	return (Assembly){ g_string_new(NULL), g_string_new("i,"), { function_number }, 1 };
}

/* Returns the operand's number. */
static unsigned add_operand(Assembly *assembly, const char *constraint, LLVMValueRef value)
{
	g_string_append_printf(assembly->constraints, "%s,", constraint);
	assembly->operands[assembly->count] = value;
	return assembly->count++;
}

static void assembly_finish(Assembly *assembly, LLVMBuilderRef builder, LLVMValueRef before)
{
	LLVMTypeRef types[G_N_ELEMENTS(assembly->operands)];

	for (unsigned i = 0; i < assembly->count; i++)
		types[i] = LLVMTypeOf(assembly->operands[i]);
	g_string_append(assembly->constraints, "~{flags}");

	LLVMTypeRef type =
		LLVMFunctionType(LLVMVoidTypeInContext(LLVMGetTypeContext(types[0])), types, assembly->count, false);
	LLVMValueRef code = LLVMGetInlineAsm(type, assembly->text->str, assembly->text->len, assembly->constraints->str,
					     assembly->constraints->len, true, false, LLVMInlineAsmDialectATT, false);
	LLVMPositionBuilderBefore(builder, before);
	LLVMBuildCall2(builder, type, code, assembly->operands, assembly->count, "");
	g_string_free(assembly->text, true);
	g_string_free(assembly->constraints, true);
}

/* A constant is spelled out in the stub, so that an idle hook does not cost a register for it. */
static void add_push(Assembly *assembly, LLVMValueRef value)
{
	if (!LLVMIsAConstantInt(value)) {
		g_string_append_printf(assembly->text, "pushq ${%u:q}\n", add_operand(assembly, "r", value));
		return;
	}

	LLVMTypeRef half = LLVMTypeOf(assembly->operands[0]);
	uint64_t constant = LLVMConstIntGetZExtValue(value);
	g_string_append_printf(assembly->text, "pushq $%u\n",
			       add_operand(assembly, "i", LLVMConstInt(half, (uint32_t)constant, false)));
	if (constant > INT32_MAX)
		g_string_append_printf(assembly->text, "movl $%u,4(%%rsp)\n",
				       add_operand(assembly, "i", LLVMConstInt(half, constant >> 32, false)));
}

static void add_hook(Assembly *assembly, LLVMValueRef marker)
{
	unsigned count = LLVMGetNumArgOperands(marker) - MARKER_OPERANDS;

	g_string_append(assembly->text, SLOT_LABEL ":" BYTES(HOOK_SLOT_BYTES) RESUME_LABEL ":\n");
	g_string_append_printf(assembly->text, ".subsection 1\n" STUB_LABEL ":leaq -%d(%%rsp),%%rsp\n", RED_ZONE);
	for (unsigned i = count; i-- > 0;)
		add_push(assembly, LLVMGetOperand(marker, MARKER_OPERANDS + i));
	g_string_append(assembly->text, BYTES(STUB_CALL_BYTES));
	g_string_append_printf(assembly->text, "addq $$%zu,%%rsp\njmp " RESUME_LABEL "\n.subsection 0\n",
			       RED_ZONE + (count + 1) * sizeof(uint64_t));
	g_string_append(assembly->text, SITE_RECORD(STUB_LABEL));
}

/* Returns whether the instruction was a marker. */
static bool lower_marker(LLVMBuilderRef builder, LLVMValueRef instruction, LLVMValueRef function_number)
{
	const char *name = ir_callee_name(instruction);
	bool is_hook = strcmp(name, HOOK_MARKER) == 0;
	if (!is_hook && strcmp(name, NODE_MARKER) != 0)
		return false;

	Assembly assembly = assembly_start(function_number);
	add_operand(&assembly, "i", LLVMGetOperand(instruction, MARKER_NUMBER));
	if (is_hook)
		add_hook(&assembly, instruction);
	else
		g_string_append(assembly.text, SLOT_LABEL ":" BYTES(NODE_SLOT_BYTES) SITE_RECORD("0"));
	assembly_finish(&assembly, builder, instruction);
	LLVMInstructionEraseFromParent(instruction);
	return true;
}

static void lower_function(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef number)
{
	bool has_slots = false;

	FOR_EACH_BLOCK(block, function)
		for (LLVMValueRef instruction = LLVMGetFirstInstruction(block), next; instruction; instruction = next) {
			next = LLVMGetNextInstruction(instruction);
			has_slots |= lower_marker(builder, instruction, number);
		}
	if (!has_slots)
		return;

	Assembly label = assembly_start(number);
	g_string_append(label.text, FUNCTION_LABEL ":");
	assembly_finish(&label, builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
}

void pass_lower(LLVMModuleRef module)
{
	LLVMContextRef context = LLVMGetModuleContext(module);
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
	unsigned count = 0;

	FOR_EACH_FUNCTION(function, module)
		lower_function(builder, function, LLVMConstInt(LLVMInt32TypeInContext(context), count++, false));
	LLVMDisposeBuilder(builder);
}
