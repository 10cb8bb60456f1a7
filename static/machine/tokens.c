/* The strings that a function names, itself or through tables of pointers. */
#include "code.h"

/* Bytes. A longer string is a message, and not a word of the input's language. */
#define TOKEN_SIZE_MAX 64
/* Tables passed through: structures that point to tables of strings take two. */
#define TABLE_DEPTH_MAX 2
/* Addresses visited for one function, which bounds the cost of a huge table that many functions use. */
#define VISITS_MAX 4096

typedef struct {
	Builder *builder;
	const Code *code;
	Span *tokens;
	GHashTable *visited;
} Collector;

/* 0 unless the bytes are text that ends with NUL. */
static size_t text_length(ByteRange bytes)
{
	for (size_t i = 0; i < bytes.size && i <= TOKEN_SIZE_MAX; i++)
		if (!g_ascii_isprint(bytes.data[i]) && !g_ascii_isspace(bytes.data[i]))
			return bytes.data[i] ? 0 : i;
	return 0;
}

static void collect(Collector *collector, uint32_t address, unsigned depth)
{
	const Image *image = collector->code->image;
	const Section *section = address ? image_section_at(image, address) : NULL;

	if (!section || section->code || g_hash_table_size(collector->visited) == VISITS_MAX ||
	    !g_hash_table_add(collector->visited, GUINT_TO_POINTER(address)))
		return;

	ByteRange bytes = image_bytes(image, address);
	size_t length = image_pointer_at(image, address) ? 0 : text_length(bytes);
	if (length) {
		Span token = { builder_bytes(collector->builder, (const char *)bytes.data, length), length };

		g_array_append_val(collector->builder->tables[TABLE_TOKENS], token);
		collector->tokens->count++;
	} else if (depth < TABLE_DEPTH_MAX && !g_str_has_prefix(section->name, ".got")) {
		unsigned end = index_from_key(image->pointers, code_object_end(collector->code, address));

		for (unsigned i = index_from_key(image->pointers, address); i < end; i++)
			collect(collector, g_array_index(image->pointers, Pointer, i).target, depth + 1);
	}
}

void add_tokens(Builder *builder, const Code *code, const Part *head)
{
	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
	Collector collector = { builder, code, &builder_function(builder, head->function)->tokens, visited };

	for (const Part *part = head; part; part = part->next)
		PART_FOR_EACH(instruction, code, part)
	collect(&collector, instruction->reference, 0);
}
