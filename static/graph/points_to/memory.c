#include "memory.h"

/* Words of an object that are told apart. It covers structures and virtual tables; what is longer is an array. */
#define CELLS_MAX 512

/*
 * Pointers into the middle of objects, for one object and for all that can be written. Past these limits such a pointer
 * has an unknown offset. Without them a loop that advances a pointer would make one for every word of every object.
 */
#define INNER_POINTERS_PER_OBJECT 24
#define INNER_POINTERS_MAX 2048

#define NO_CELL UINT32_MAX

typedef struct {
	const Symbol *symbol;
	Set *cells;
	uint32_t cell_count;
	Set anywhere;	/* stored at an unknown offset */
	Set everything; /* stored at all */
	bool too_large; /* for every offset from its start to have a pointer of its own */
	uint32_t pointer_count;
	Pointer pointers[INNER_POINTERS_PER_OBJECT + 2]; /* and those to the start and to an unknown offset */
} Object;

typedef struct {
	Object *object;
	Offset offset;
} Target;

struct Memory {
	Sets *sets;
	GPtrArray *objects;
	GArray *targets; /* Target, by Pointer */
	unsigned inner_pointers;
};

static void object_free(void *data)
{
	Object *object = data;

	g_free(object->cells);
	g_free(object);
}

Memory *memory_new(Sets *sets)
{
	Memory *memory = g_new(Memory, 1);

	*memory = (Memory){ sets, g_ptr_array_new_with_free_func(object_free),
			    g_array_new(false, false, sizeof(Target)), 0 };
	memory_add_object(memory, NULL); /* POINTER_UNKNOWN */
	return memory;
}

void memory_free(Memory *memory)
{
	g_ptr_array_unref(memory->objects);
	g_array_unref(memory->targets);
	g_free(memory);
}

static Target target_of(const Memory *memory, Pointer pointer)
{
	return g_array_index(memory->targets, Target, pointer);
}

static bool has_flags(const Object *object, SymbolFlags flags)
{
	return object->symbol && object->symbol->flags & flags;
}

static Pointer pointer_to(Memory *memory, Object *object, Offset offset)
{
	for (uint32_t i = 0; i < object->pointer_count; i++)
		if (target_of(memory, object->pointers[i]).offset == offset)
			return object->pointers[i];

	if (offset > 0) {
		bool counts = !has_flags(object, SYMBOL_CONSTANT);
		if (object->pointer_count > INNER_POINTERS_PER_OBJECT ||
		    (counts && memory->inner_pointers == INNER_POINTERS_MAX))
			return pointer_to(memory, object, OFFSET_ANY);
		memory->inner_pointers += counts;
	}
	object->pointers[object->pointer_count++] = memory->targets->len;
	return g_array_append_vals(memory->targets, &(Target){ object, offset }, 1)->len - 1;
}

Pointer memory_add_object(Memory *memory, const Symbol *symbol)
{
	Object *object = g_new0(Object, 1);

	object->symbol = symbol;
	g_ptr_array_add(memory->objects, object);
	return pointer_to(memory, object, 0);
}

const Symbol *memory_function_at(const Memory *memory, Pointer pointer)
{
	const Object *object = target_of(memory, pointer).object;

	return has_flags(object, SYMBOL_FUNCTION) ? object->symbol : NULL;
}

static uint32_t cell_at(Target target, Offset offset)
{
	int64_t sum = (int64_t)target.offset + offset;

	if (target.offset == OFFSET_ANY || offset == OFFSET_ANY || sum < 0 || sum % WORD_SIZE != 0)
		return NO_CELL;
	return sum / WORD_SIZE < CELLS_MAX ? sum / WORD_SIZE : NO_CELL;
}

/* Constructors store exact pointers into virtual tables, and those stay in any set that an inexact one is made from. */
static Set keep_virtual_tables(Memory *memory, Set pointers)
{
	Pointer pointer;

	for (SetCursor cursor = set_cursor(memory->sets, pointers); set_next(&cursor, &pointer);) {
		Target target = target_of(memory, pointer);
		bool exact = target.offset != OFFSET_ANY || target.object->too_large;
		if (pointer == POINTER_UNKNOWN || (exact && has_flags(target.object, SYMBOL_VIRTUAL_TABLE)))
			sets_gather(memory->sets, pointer);
	}
	return sets_take(memory->sets);
}

Set memory_shift(Memory *memory, Set pointers, Offset offset)
{
	Pointer pointer;

	if (offset == OFFSET_VIRTUAL_TABLE)
		return keep_virtual_tables(memory, pointers);

	for (SetCursor cursor = set_cursor(memory->sets, pointers); set_next(&cursor, &pointer);) {
		Target target = target_of(memory, pointer);
		uint32_t cell = cell_at(target, offset);
		if (!has_flags(target.object, SYMBOL_FUNCTION))
			pointer = pointer_to(memory, target.object,
					     cell == NO_CELL ? OFFSET_ANY : (Offset)cell * WORD_SIZE);
		if (target.offset == 0 && offset > 0 && target_of(memory, pointer).offset == OFFSET_ANY)
			target.object->too_large = true;
		sets_gather(memory->sets, pointer);
	}
	return sets_take(memory->sets);
}

Set memory_load(Memory *memory, Set pointers, Offset offset)
{
	Pointer pointer;

	for (SetCursor cursor = set_cursor(memory->sets, pointers); set_next(&cursor, &pointer);) {
		Target target = target_of(memory, pointer);
		uint32_t cell = cell_at(target, offset);
		sets_gather_all(memory->sets, cell == NO_CELL ? target.object->everything : target.object->anywhere);
		if (cell < target.object->cell_count)
			sets_gather_all(memory->sets, target.object->cells[cell]);
	}
	return sets_take(memory->sets);
}

static Set *writable_cell(Object *object, uint32_t cell)
{
	if (cell == NO_CELL)
		return &object->anywhere;
	if (cell >= object->cell_count) {
		object->cells = g_renew(Set, object->cells, cell + 1);
		while (object->cell_count <= cell)
			object->cells[object->cell_count++] = SET_EMPTY;
	}
	return &object->cells[cell];
}

bool memory_store(Memory *memory, Set pointers, Offset offset, Set value, bool initial)
{
	bool changed = false;
	Pointer pointer;

	for (SetCursor cursor = set_cursor(memory->sets, pointers); set_next(&cursor, &pointer);) {
		Target target = target_of(memory, pointer);
		if (!initial && has_flags(target.object, SYMBOL_FUNCTION | SYMBOL_CONSTANT))
			continue;

		Set *cell = writable_cell(target.object, cell_at(target, offset));
		Set grown = set_union(memory->sets, *cell, value);
		if (grown == *cell)
			continue;
		*cell = grown;
		target.object->everything = set_union(memory->sets, target.object->everything, value);
		changed = true;
	}
	return changed;
}
