/* What the dynamic symbols of a program's files tell. */
#pragma once

#include "binary.h"
#include "builder.h"

/* Adds a module, with its imports and exports. */
void linkage_add_module(Builder *builder, const Binary *binary);

/* After the last module: finds the sanitizers, and the names that the other libraries want. */
void linkage_read(Builder *builder, const Program *program);
