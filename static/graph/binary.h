/* An ELF file, as far as the graph needs it. */
#pragma once

#include "errors.h"
#include "sites.h"

#include <gelf.h>

typedef struct {
	const uint8_t *data;
	size_t size;
} ByteRange;

typedef struct {
	char *path;
	char *build_id; /* in hexadecimal; empty if there is none */
	ByteRange file;
	Elf *elf;
} Binary;

/* Fails unless the file is an x86-64 executable or shared library. */
Binary *binary_open(const char *path, GError **error);
void binary_free(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)

/* NULL, or empty, if there is no such section. */
Elf_Scn *binary_find_section(const Binary *binary, const char *name, GElf_Shdr *header);
ByteRange binary_section(const Binary *binary, const char *name);

bool binary_is_instrumented(const Binary *binary);
bool binary_is_dynamic(const Binary *binary);

/* The file offset of `size` bytes of code at an address, or 0 if there is no code there. */
uint32_t binary_code_offset(const Binary *binary, uint32_t address, size_t size);

typedef struct {
	const char *name; /* points into the binary */
	uint64_t address, size;
} ElfFunction;

/* ElfFunction, for each that the file defines. NULL if there is no symbol table. */
GArray *binary_functions(const Binary *binary);

/* Adds the interned names of the dynamic symbols that the file needs and offers to two sets, or to NULL. */
void binary_dynamic_symbols(const Binary *binary, GHashTable *imports, GHashTable *exports);

/* One source file's record. */
typedef struct {
	uint32_t offset; /* as in Site */
	ByteRange command, bitcode;
} Unit;

/* Unit, in order of offset. They point into the binary. Also checks that every section lies within the file. */
GArray *binary_units(const Binary *binary, GError **error);
