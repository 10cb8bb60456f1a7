/* No instruction is decoded: any bytes that would be a function's address, absolute or relative, count as one. */
#include "references.h"

#include "binary.h"

#include <string.h>

typedef struct {
	const Binary *binary;
	uint8_t *instrumented; /* for each byte of the file */
	GHashTable *referred;  /* whether the address is, for the address of each function */
} Scan;

/* A function is instrumented if it holds a slot. */
static void mark_instrumented(Scan *scan, const GArray *slots, uint32_t module, const GArray *functions)
{
	for (unsigned i = 0; i < slots->len; i++) {
		const Slot *slot = &g_array_index(slots, Slot, i);
		if (slot->module == module && slot->offset < scan->binary->file.size)
			scan->instrumented[slot->offset] = true;
	}
	for (unsigned i = 0; i < functions->len; i++) {
		const ElfFunction *function = &g_array_index(functions, ElfFunction, i);
		uint32_t offset = binary_code_offset(scan->binary, function->address, function->size);
		if (offset && memchr(scan->instrumented + offset, true, function->size))
			memset(scan->instrumented + offset, true, function->size);
	}
}

static void refer_to(Scan *scan, uint32_t address)
{
	if (g_hash_table_contains(scan->referred, GUINT_TO_POINTER(address)))
		g_hash_table_insert(scan->referred, GUINT_TO_POINTER(address), GINT_TO_POINTER(true));
}

static bool is_call_or_jump(uint8_t opcode)
{
	return opcode == 0xe8 || opcode == 0xe9;
}

static void scan_section(Scan *scan, const GElf_Shdr *section)
{
	bool code = section->sh_flags & SHF_EXECINSTR;
	uint32_t word;

	for (size_t at = 0; at + sizeof(word) <= section->sh_size; at += code ? 1 : sizeof(word)) {
		size_t offset = section->sh_offset + at;
		if (offset == 0 || offset + sizeof(word) > scan->binary->file.size || scan->instrumented[offset])
			continue;
		memcpy(&word, scan->binary->file.data + offset, sizeof(word));
		refer_to(scan, word);
		/* The padding before a function ends in zeros, and only in a call or a jump do they lead to it. */
		if (code && (word != 0 || is_call_or_jump(scan->binary->file.data[offset - 1])))
			refer_to(scan, section->sh_addr + at + sizeof(word) + word);
	}
}

/* Pointers in position-independent data are the addends of relocations, which are scanned as data too. */
static void scan_sections(Scan *scan)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(scan->binary->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
		    (header.sh_type == SHT_PROGBITS || header.sh_type == SHT_RELA))
			scan_section(scan, &header);
}

bool find_foreign_references(const Builder *builder, uint32_t module, GHashTable *names)
{
	StringId path = g_array_index(builder->tables[TABLE_MODULES], Module, module).path;
	g_autoptr(Binary) binary = binary_open(builder->tables[TABLE_STRINGS]->data + path, NULL);
	g_autoptr(GArray) functions = binary ? binary_functions(binary) : NULL;
	if (!functions)
		return false;

	g_autofree uint8_t *instrumented = g_malloc0(binary->file.size);
	g_autoptr(GHashTable) referred = g_hash_table_new(NULL, NULL);
	Scan scan = { binary, instrumented, referred };

	for (unsigned i = 0; i < functions->len; i++)
		g_hash_table_insert(referred, GUINT_TO_POINTER(g_array_index(functions, ElfFunction, i).address), NULL);
	mark_instrumented(&scan, builder->tables[TABLE_SLOTS], module, functions);
	scan_sections(&scan);
	for (unsigned i = 0; i < functions->len; i++) {
		const ElfFunction *function = &g_array_index(functions, ElfFunction, i);
		if (g_hash_table_lookup(referred, GUINT_TO_POINTER(function->address)))
			g_hash_table_add(names, (char *)g_intern_string(function->name));
	}
	/* What is reached through the loader's tables has no address in the code. A library reaches its own so, too. */
	binary_dynamic_symbols(binary, names, module > 0 ? names : NULL);
	return true;
}
