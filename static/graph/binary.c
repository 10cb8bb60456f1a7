#include "binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static char *read_build_id(Elf *elf)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
	GString *text = g_string_new(NULL);

	for (ssize_t i = 0; i < size; i++)
		g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
	return g_string_free(text, false);
}

static bool check_header(const Binary *binary, GError **error)
{
	GElf_Ehdr header;

	if (!binary->elf || !gelf_getehdr(binary->elf, &header))
		return fail(error, "%s is not an ELF file; name a compiled program", binary->path);
	if (header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return fail(error, "%s is not for x86-64, and ebfuzz handles nothing else; rebuild it", binary->path);
	if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
		return fail(error, "%s is neither an executable nor a shared library; name the linked program",
			    binary->path);
	if (header.e_shoff > binary->file.size)
		return fail(error, "%s is cut short; build or copy it again", binary->path);
	return true;
}

/* Shared, since the kernel writes anyone's uprobes into every private mapping of the file. */
static bool map_file(Binary *binary, GError **error)
{
	int file = open(binary->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (file < 0)
		return fail_errno(error, "cannot open %s", binary->path);

	bool has_bytes = fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
	void *bytes = has_bytes ? mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, file, 0) : NULL;
	if (bytes == MAP_FAILED)
		fail_errno(error, "cannot map %s", binary->path);
	else if (bytes)
		binary->file = (ByteRange){ bytes, status.st_size };
	close(file);
	return bytes != MAP_FAILED;
}

Binary *binary_open(const char *path, GError **error)
{
	g_autoptr(Binary) binary = g_new0(Binary, 1);

	binary->path = g_strdup(path);
	if (!map_file(binary, error))
		return NULL;
	elf_version(EV_CURRENT);
	binary->elf = elf_memory((char *)binary->file.data, binary->file.size);
	if (!check_header(binary, error))
		return NULL;
	binary->build_id = read_build_id(binary->elf);
	return g_steal_pointer(&binary);
}

void binary_free(Binary *binary)
{
	if (!binary)
		return;
	elf_end(binary->elf);
	if (binary->file.data)
		munmap((void *)binary->file.data, binary->file.size);
	g_free(binary->build_id);
	g_free(binary->path);
	g_free(binary);
}

static bool within_file(const Binary *binary, uint64_t offset, uint64_t size)
{
	return offset <= binary->file.size && size <= binary->file.size - offset;
}

Elf_Scn *binary_find_section(const Binary *binary, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(binary->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    g_strcmp0(elf_strptr(binary->elf, names, header->sh_name), name) == 0)
			return within_file(binary, header->sh_offset, header->sh_size) ? section : NULL;
	return NULL;
}

ByteRange binary_section(const Binary *binary, const char *name)
{
	GElf_Shdr header;

	if (!binary_find_section(binary, name, &header))
		return (ByteRange){ 0 };
	return (ByteRange){ binary->file.data + header.sh_offset, header.sh_size };
}

bool binary_is_instrumented(const Binary *binary)
{
	return binary_section(binary, UNITS_SECTION).size > 0;
}

bool binary_is_dynamic(const Binary *binary)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP)
			return true;
	return false;
}

uint32_t binary_code_offset(const Binary *binary, uint32_t address, size_t size)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && address >= segment.p_vaddr &&
		    size <= segment.p_filesz && address - segment.p_vaddr <= segment.p_filesz - size &&
		    within_file(binary, segment.p_offset, segment.p_filesz))
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

GArray *binary_functions(const Binary *binary)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Data *symbols = elf_getdata(binary_find_section(binary, ".symtab", &header), NULL);
	if (!symbols)
		return NULL;

	GArray *functions = g_array_new(false, false, sizeof(ElfFunction));
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		ElfFunction function = { elf_strptr(binary->elf, header.sh_link, symbol.st_name), symbol.st_value,
					 symbol.st_size };
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF && function.name)
			g_array_append_val(functions, function);
	}
	return functions;
}

void binary_dynamic_symbols(const Binary *binary, GHashTable *imports, GHashTable *exports)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Data *symbols = elf_getdata(binary_find_section(binary, ".dynsym", &header), NULL);

	for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = elf_strptr(binary->elf, header.sh_link, symbol.st_name);
		GHashTable *set = symbol.st_shndx == SHN_UNDEF ? imports : exports;
		if (name && set)
			g_hash_table_add(set, (char *)g_intern_string(name));
	}
}

static bool read_unit(const Binary *binary, ByteRange section, size_t offset, Unit *unit, GError **error)
{
	UnitHeader header = { 0 };
	size_t left = section.size - offset;

	memcpy(&header, section.data + offset, MIN(left, sizeof(header)));
	if (header.magic == UNIT_MAGIC && header.version != SITES_VERSION)
		return fail(error,
			    "part of %s was built by another version of ebfuzz-cc, whose site table has format %u and "
			    "not %d; rebuild all of it",
			    binary->path, header.version, SITES_VERSION);
	if (header.magic != UNIT_MAGIC || sizeof(header) + header.command_size + header.bitcode_size > left)
		return fail(error, "section " UNITS_SECTION " of %s is damaged; rebuild it", binary->path);

	const uint8_t *command = section.data + offset + sizeof(header);
	*unit = (Unit){ offset,
			{ command, header.command_size },
			{ command + header.command_size, header.bitcode_size } };
	return true;
}

static bool check_sections(const Binary *binary, GError **error)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !within_file(binary, header.sh_offset, header.sh_size))
			return fail(error, "%s has a section that ends outside the file; build or copy it again",
				    binary->path);
	return true;
}

GArray *binary_units(const Binary *binary, GError **error)
{
	if (!check_sections(binary, error))
		return NULL;

	ByteRange section = binary_section(binary, UNITS_SECTION);
	g_autoptr(GArray) units = g_array_new(false, false, sizeof(Unit));

	for (size_t offset = 0; offset < section.size;) {
		Unit unit = { 0 };
		if (!read_unit(binary, section, offset, &unit, error))
			return NULL;
		g_array_append_val(units, unit);
		offset += sizeof(UnitHeader) + unit.command.size + unit.bitcode.size;
	}
	return g_steal_pointer(&units);
}
