/* The objects of the analysed program, and the sets of pointers that their words may hold. */
#pragma once

#include "sets.h"
#include "static/graph/builder.h"

/* An object and an offset in it. These are the elements of every set. */
typedef uint32_t Pointer;
#define POINTER_UNKNOWN 0 /* to the code and memory of other libraries */

/* In bytes. What is stored at an unknown offset may be read at every offset, and the reverse. */
typedef int32_t Offset;
#define OFFSET_ANY INT32_MIN
#define WORD_SIZE 8

/* For memory_shift(): moves nothing, but keeps only the pointers that can be an object's virtual table pointer. */
#define OFFSET_VIRTUAL_TABLE (INT32_MIN + 1)

typedef struct Memory Memory;

Memory *memory_new(Sets *sets);
void memory_free(Memory *memory);

/* Returns the pointer to its start. `symbol` is NULL for an object on the stack or the heap. */
Pointer memory_add_object(Memory *memory, const Symbol *symbol);

/* NULL unless the pointer is to a function. */
const Symbol *memory_function_at(const Memory *memory, Pointer pointer);

Set memory_shift(Memory *memory, Set pointers, Offset offset);
Set memory_load(Memory *memory, Set pointers, Offset offset);

/* Returns whether anything changed. Only an initial value gets into a constant. */
bool memory_store(Memory *memory, Set pointers, Offset offset, Set value, bool initial);
