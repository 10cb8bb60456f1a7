/* Names and places from DWARF entries, read one way for the symboliser and for the graph of machine code. */
#pragma once

#include "report.h"

#include <elfutils/libdw.h>

/* Levels of DWARF entries that are searched, so that a damaged file cannot exhaust the stack. */
#define NESTING_LIMIT 256

/* NULL if the entry has no such attribute. */
const char *scope_string(Dwarf_Die *die, unsigned name);

/*
 * Demangled and interned. `symbol` has the namespaces of a C++ function with no linkage name, and is NULL for an
 * inlined call. `scope` is NULL for code that DWARF does not know.
 */
const char *scope_name(Dwarf_Die *scope, const char *symbol);

/* Each sets the frame's file, which is interned, its line and its column. */
void locate_instruction(Frame *frame, Dwarf_Die *unit, Dwarf_Addr address);
void locate_call(Frame *frame, Dwarf_Die *unit, Dwarf_Die *call);
