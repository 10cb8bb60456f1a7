/* Which functions the parts of a module that have no bitcode refer to. Only their machine code can tell. */
#pragma once

#include "builder.h"

/* Adds interned names to the set, erring towards too many. False if the module has no symbol table to go by. */
bool find_foreign_references(const Builder *builder, uint32_t module, GHashTable *names);
