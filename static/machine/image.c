#include "image.h"

#include "static/targets/symbols/ownership.h"

#include <string.h>

const Section *image_section_at(const Image *image, uint64_t address)
{
	unsigned after = index_from_key(image->sections, address + 1);
	const Section *section = after ? &g_array_index(image->sections, Section, after - 1) : NULL;

	return section && address - section->address < section->size ? section : NULL;
}

ByteRange image_bytes(const Image *image, uint64_t address)
{
	const Section *section = image_section_at(image, address);

	if (!section)
		return (ByteRange){ 0 };
	return (ByteRange){ section->bytes + (address - section->address), section->address + section->size - address };
}

const Pointer *image_pointer_at(const Image *image, uint64_t address)
{
	unsigned index = index_from_key(image->pointers, address);
	const Pointer *pointer = index < image->pointers->len ? &g_array_index(image->pointers, Pointer, index) : NULL;

	return pointer && pointer->address == address ? pointer : NULL;
}

static void read_sections(Image *image)
{
	const Binary *binary = image->binary;
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(binary->elf, &names);
	for (Elf_Scn *each = NULL; (each = elf_nextscn(binary->elf, each)) && gelf_getshdr(each, &header);) {
		if (!(header.sh_flags & SHF_ALLOC) || header.sh_type == SHT_NOBITS || !header.sh_size ||
		    header.sh_offset > binary->file.size || header.sh_size > binary->file.size - header.sh_offset ||
		    header.sh_addr > UINT32_MAX || header.sh_addr + header.sh_size > UINT32_MAX)
			continue;

		Section section = { header.sh_addr, header.sh_size, binary->file.data + header.sh_offset,
				    elf_strptr(binary->elf, names, header.sh_name) ?: "",
				    header.sh_flags & SHF_EXECINSTR };
		g_array_append_val(image->sections, section);
	}
	sort_by_key(image->sections);
}

static void read_relocations(Image *image, Elf_Scn *section, unsigned symbol_table)
{
	Elf *elf = image->binary->elf;
	Elf_Data *entries = elf_getdata(section, NULL), *symbols = elf_getdata(elf_getscn(elf, symbol_table), NULL);
	GElf_Shdr header = { 0 };
	GElf_Rela entry;
	GElf_Sym symbol;

	gelf_getshdr(elf_getscn(elf, symbol_table), &header);
	for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
		unsigned type = GELF_R_TYPE(entry.r_info);
		Pointer pointer = { .address = entry.r_offset, .only_called = type == R_X86_64_JUMP_SLOT };

		if (type == R_X86_64_RELATIVE || type == R_X86_64_IRELATIVE)
			pointer.target = entry.r_addend;
		else if ((type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT) &&
			 gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol))
			pointer.symbol = g_intern_string(elf_strptr(elf, header.sh_link, symbol.st_name));
		if (pointer.target || pointer.symbol)
			g_array_append_val(image->pointers, pointer);
	}
}

static bool holds_program_data(const Section *section)
{
	return g_str_has_prefix(section->name, ".data") || g_str_has_prefix(section->name, ".rodata") ||
	       g_str_has_suffix(section->name, "_array");
}

/* With no relocation to show a pointer, each word that could be one counts. */
static void guess_pointers(Image *image, const Section *section)
{
	uint64_t word;

	for (size_t at = -section->address % sizeof(word); at + sizeof(word) <= section->size; at += sizeof(word)) {
		memcpy(&word, section->bytes + at, sizeof(word));
		if (image_section_at(image, word))
			g_array_append_vals(image->pointers,
					    &(Pointer){ .address = section->address + at, .target = word }, 1);
	}
}

static void read_pointers(Image *image)
{
	bool in_place = image->fixed || binary_section(image->binary, ".relr.dyn").size;
	GElf_Shdr header;

	for (Elf_Scn *each = NULL; (each = elf_nextscn(image->binary->elf, each)) && gelf_getshdr(each, &header);)
		if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
			read_relocations(image, each, header.sh_link);
	for (unsigned i = 0; in_place && i < image->sections->len; i++)
		if (holds_program_data(&g_array_index(image->sections, Section, i)))
			guess_pointers(image, &g_array_index(image->sections, Section, i));
	sort_by_key(image->pointers);
}

static void read_symbols(Image *image)
{
	g_autoptr(GHashTable) exports = g_hash_table_new(NULL, NULL);
	Dwfl_Module *module = debug_file_module(image->debug);

	binary_dynamic_symbols(image->binary, NULL, exports);
	/* Global symbols come last in the table, and theirs is the name that a backtrace shows. */
	for (int i = dwfl_module_getsymtab(module); i-- > 1;) {
		GElf_Sym symbol;
		GElf_Addr address;
		const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);

		if (!name || symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
			continue;

		FunctionSymbol function = { address, symbol.st_size, g_intern_string(name), false };
		function.exported = g_hash_table_contains(exports, function.name);
		image->has_symbols |= !function.exported;
		g_array_append_val(image->symbols, function);
	}
	sort_by_key(image->symbols);
}

Image *image_open(const char *path, GError **error)
{
	g_autoptr(Image) image = g_new0(Image, 1);
	GElf_Ehdr header;
	Dwarf_Addr bias;

	image->sections = g_array_new(false, false, sizeof(Section));
	image->pointers = g_array_new(false, false, sizeof(Pointer));
	image->symbols = g_array_new(false, false, sizeof(FunctionSymbol));
	image->binary = binary_open(path, error);
	image->debug = image->binary ? debug_file_open(path, error) : NULL;
	if (!image->debug)
		return NULL;

	gelf_getehdr(image->binary->elf, &header);
	image->name = g_strdup(path_base(debug_file_path(image->debug)));
	image->entry = header.e_entry;
	image->fixed = header.e_type == ET_EXEC;
	image->has_lines = dwfl_module_getdwarf(debug_file_module(image->debug), &bias);
	read_sections(image);
	read_pointers(image);
	read_symbols(image);
	return g_steal_pointer(&image);
}

void image_free(Image *image)
{
	if (!image)
		return;
	g_array_unref(image->sections);
	g_array_unref(image->pointers);
	g_array_unref(image->symbols);
	debug_file_free(image->debug);
	binary_free(image->binary);
	g_free(image->name);
	g_free(image);
}
