/* An ELF file as the loader would lay it out: its bytes, pointers and names, by address. */
#pragma once

#include "arrays.h"
#include "static/graph/binary.h"
#include "static/targets/symbols/debug_file.h"

/* A word of data that holds an address. */
typedef struct {
	uint32_t address;
	uint32_t target;    /* 0 if it is a symbol's */
	const char *symbol; /* interned, or NULL */
	bool only_called;   /* it is the PLT's, so the program never sees it */
} Pointer;

typedef struct {
	uint32_t address, size;
	const char *name; /* interned, as the linker spells it */
	bool exported;
} FunctionSymbol;

typedef struct {
	uint32_t address, size;
	const uint8_t *bytes;
	const char *name;
	bool code;
} Section;

typedef struct {
	Binary *binary;
	DebugFile *debug;
	char *name; /* of the file, without its folder */
	uint32_t entry;
	bool fixed;	  /* not position-independent, so any number may be an address */
	bool has_symbols; /* beyond those that it exports */
	bool has_lines;
	GArray *sections; /* Section */
	GArray *pointers; /* Pointer, by address */
	GArray *symbols;  /* FunctionSymbol, by address */
} Image;

Image *image_open(const char *path, GError **error);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

/* Each is NULL, or empty, if there is none at the address. The bytes run to the end of their section. */
const Section *image_section_at(const Image *image, uint64_t address);
ByteRange image_bytes(const Image *image, uint64_t address);
const Pointer *image_pointer_at(const Image *image, uint64_t address);
