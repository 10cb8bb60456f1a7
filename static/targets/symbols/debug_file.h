/* One ELF file's symbols and DWARF, from the file itself or from its separate debug file. */
#pragma once

#include "report.h"

#include <elfutils/libdwfl.h>

typedef struct DebugFile DebugFile;

DebugFile *debug_file_open(const char *path, GError **error);
void debug_file_free(DebugFile *file);

/* Interned. The build id is in hex, and NULL if the file has none. */
const char *debug_file_path(const DebugFile *file);
const char *debug_file_build_id(const DebugFile *file);

/* Loaded at the addresses in its file. */
Dwfl_Module *debug_file_module(const DebugFile *file);

/*
 * The Frames at an address, innermost first, or NULL if nothing is known of it. The file keeps the result.
 * Names are demangled but not normalised.
 */
const GArray *debug_file_lookup(DebugFile *file, uint64_t address);

/* Interned, or NULL if the length is not positive. */
const char *build_id_text(const unsigned char *bytes, int length);
