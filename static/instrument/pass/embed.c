/* Puts the compile command and the bitcode in the object. Only assembly can ask for a section that is not loaded. */
#include "mark.h"

#include <llvm-c/BitWriter.h>

static void append_bytes(GString *assembly, const void *data, size_t size)
{
	g_string_append(assembly, ".ascii \"");
	for (const uint8_t *byte = data; size > 0; byte++, size--) {
		if (g_ascii_isalnum(*byte)) {
			g_string_append_c(assembly, (char)*byte);
			continue;
		}
		const char octal[] = { '\\', '0' + (*byte >> 6), '0' + (*byte >> 3 & 7), '0' + (*byte & 7) };
		g_string_append_len(assembly, octal, sizeof(octal));
	}
	g_string_append(assembly, "\"\n");
}

static char *compile_command(LLVMModuleRef module)
{
	size_t length;
	g_autofree char *directory = g_get_current_dir();

	return g_strconcat(directory, COMMAND_SEPARATOR, LLVMGetSourceFileName(module, &length), COMMAND_SEPARATOR,
			   g_getenv(COMMAND_VARIABLE), NULL);
}

/* The writer would assemble the file's own assembly, without the -Wa,-I that an .incbin there may need. */
static LLVMMemoryBufferRef bitcode_without_assembly(LLVMModuleRef module)
{
	size_t length;
	const char *own = LLVMGetModuleInlineAsm(module, &length);
	g_autofree char *saved = g_memdup2(own, length);

	LLVMSetModuleInlineAsm2(module, "", 0);
	LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
	LLVMSetModuleInlineAsm2(module, saved, length);
	return bitcode;
}

void embed_unit(LLVMModuleRef module)
{
	g_autofree char *command = compile_command(module);
	LLVMMemoryBufferRef bitcode = bitcode_without_assembly(module);
	UnitHeader header = { UNIT_MAGIC, SITES_VERSION, strlen(command), LLVMGetBufferSize(bitcode) };
	g_autoptr(GString) assembly = g_string_new(".pushsection " UNITS_SECTION ",\"\",@progbits\n" UNIT_LABEL ":\n");

	append_bytes(assembly, &header, sizeof(header));
	append_bytes(assembly, command, header.command_size);
	append_bytes(assembly, LLVMGetBufferStart(bitcode), header.bitcode_size);
	g_string_append(assembly, ".popsection\n");
	LLVMAppendModuleInlineAsm(module, assembly->str, assembly->len);
	LLVMDisposeMemoryBuffer(bitcode);
}
