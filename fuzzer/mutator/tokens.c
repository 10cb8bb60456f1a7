#include "tokens.h"

#include "arrays.h"
#include "draft.h"

#include <xxhash.h>

/* Bytes. A longer constant is a message, not a keyword. */
#define MAX_CODE_TOKEN 32

/* Comparisons may keep showing new values for ever. */
#define MAX_COMPARED_TOKENS 2048

typedef struct {
	GPtrArray *all, *text; /* GBytes, borrowed from `known` */
	GHashTable *known;
} Pool;

struct Tokens {
	Pool pools[TOKENS_SOURCE_COUNT];
	GHashTable *siblings; /* GPtrArray of GBytes, by a hash of the keyword */
};

Tokens *tokens_new(void)
{
	Tokens *tokens = g_new(Tokens, 1);

	for (size_t i = 0; i < TOKENS_SOURCE_COUNT; i++)
		tokens->pools[i] = (Pool){ g_ptr_array_new(), g_ptr_array_new(),
					   g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
								 (GDestroyNotify)g_bytes_unref, NULL) };
	tokens->siblings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	return tokens;
}

void tokens_free(Tokens *tokens)
{
	for (size_t i = 0; i < TOKENS_SOURCE_COUNT; i++) {
		g_ptr_array_unref(tokens->pools[i].all);
		g_ptr_array_unref(tokens->pools[i].text);
		g_hash_table_unref(tokens->pools[i].known);
	}
	g_hash_table_unref(tokens->siblings);
	g_free(tokens);
}

static bool is_text(Input token)
{
	for (size_t i = 0; i < token.length; i++)
		if (!g_ascii_isprint(token.bytes[i]) && !g_ascii_isspace(token.bytes[i]))
			return false;
	return true;
}

void tokens_add(Tokens *tokens, TokenSource source, Input token)
{
	Pool *pool = &tokens->pools[source];
	g_autoptr(GBytes) bytes = g_bytes_new(token.bytes, token.length);

	if (!token.length || g_hash_table_contains(pool->known, bytes) ||
	    (source == TOKENS_COMPARED && pool->all->len >= MAX_COMPARED_TOKENS))
		return;
	g_hash_table_add(pool->known, g_bytes_ref(bytes));
	g_ptr_array_add(pool->all, bytes);
	if (is_text(token) || source == TOKENS_DICTIONARY)
		g_ptr_array_add(pool->text, bytes);
}

/* Sentences and format strings are what a program writes, not what it reads. */
static bool is_message(Input string)
{
	unsigned spaces = 0;

	for (size_t i = 0; i < string.length; i++) {
		spaces += string.bytes[i] == ' ';
		if (string.bytes[i] == '%' && i + 1 < string.length && strchr("sdulfgxc.0", string.bytes[i + 1]))
			return true;
	}
	return string.length > MAX_CODE_TOKEN || spaces > 1;
}

static void add_integer(Tokens *tokens, TokenSource source, uint64_t value, unsigned width)
{
	uint8_t bytes[sizeof(value)];
	uint64_t all_ones = ~0UL >> (64 - 8 * width);

	value &= all_ones;
	/* The mutators try values near 0 by themselves. */
	if (value < ' ' || value > all_ones - 2)
		return;
	while (width > 1 && value >> 4 * width == 0)
		width /= 2;
	for (int is_big_endian = 0; is_big_endian <= 1; is_big_endian++) {
		field_set(bytes, (Field){ 0, width, is_big_endian }, value);
		tokens_add(tokens, source, (Input){ bytes, width });
	}
}

static Input string_at(const Graph *graph, uint32_t index)
{
	return (Input){ (const uint8_t *)graph->strings + graph->tokens[index].first, graph->tokens[index].count };
}

static void add_function(Tokens *tokens, TokenSource source, const Graph *graph, const Function *function)
{
	SPAN_FOR_EACH(i, function->tokens) {
		Input string = string_at(graph, i);

		/* Near the targets there are few enough to try phrases too. */
		if (!is_message(string) || (source == TOKENS_NEAR && string.length <= 2 * MAX_CODE_TOKEN))
			tokens_add(tokens, source, string);
	}
	SPAN_FOR_EACH(node, function->nodes)
		SPAN_FOR_EACH(hook, graph->nodes[node].hooks)
			SPAN_FOR_EACH(constant, graph->hooks[hook].constants)
				add_integer(tokens, source, graph->constants[constant], graph->hooks[hook].width);
}

void tokens_set_from_code(Tokens *tokens, TokenSource source, const Graph *graph, const bool *functions)
{
	Pool *pool = &tokens->pools[source];

	g_ptr_array_set_size(pool->all, 0);
	g_ptr_array_set_size(pool->text, 0);
	g_hash_table_remove_all(pool->known);
	for (FunctionId i = 0; i < graph->function_count; i++)
		if (functions[i])
			add_function(tokens, source, graph, &graph->functions[i]);
}

static gpointer key_of(Input word)
{
	return GSIZE_TO_POINTER(XXH3_64bits(word.bytes, word.length));
}

static GPtrArray *keywords_of(const Graph *graph, const Function *function)
{
	GPtrArray *keywords = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	SPAN_FOR_EACH(i, function->tokens) {
		Input string = string_at(graph, i);

		if (string.length > 1 && !is_message(string) && !memchr(string.bytes, ' ', string.length) &&
		    !memchr(string.bytes, '\n', string.length))
			g_ptr_array_add(keywords, g_bytes_new(string.bytes, string.length));
	}
	return keywords;
}

static void add_family(Tokens *tokens, const GPtrArray *family)
{
	for (unsigned i = 0; i < family->len && family->len > 1; i++) {
		gpointer key = key_of(input_of(family->pdata[i]));
		GPtrArray *siblings = g_hash_table_lookup(tokens->siblings, key);

		if (!siblings) {
			siblings = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
			g_hash_table_insert(tokens->siblings, key, siblings);
		}
		/* In a long table, each keyword gets those that follow it. */
		for (unsigned j = 1; j < family->len && siblings->len < TOKENS_MAX_SIBLINGS; j++) {
			GBytes *sibling = family->pdata[(i + j) % family->len];

			if (!g_ptr_array_find_with_equal_func(siblings, sibling, g_bytes_equal, NULL))
				g_ptr_array_add(siblings, g_bytes_ref(sibling));
		}
	}
}

static gint compare_sizes(gconstpointer a, gconstpointer b)
{
	return (int)(*(GPtrArray *const *)a)->len - (int)(*(GPtrArray *const *)b)->len;
}

void tokens_learn_siblings(Tokens *tokens, const Graph *graph, const bool *functions)
{
	g_autoptr(GPtrArray) families = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (FunctionId i = 0; i < graph->function_count; i++)
		if (functions[i] && graph->functions[i].tokens.count > 1)
			g_ptr_array_add(families, keywords_of(graph, &graph->functions[i]));
	g_ptr_array_sort(families, compare_sizes);
	for (unsigned i = 0; i < families->len; i++)
		add_family(tokens, families->pdata[i]);
}

const GPtrArray *tokens_siblings(const Tokens *tokens, Input word)
{
	return g_hash_table_lookup(tokens->siblings, key_of(word));
}

static void add_words(Tokens *tokens, const char *name)
{
	const size_t shortest = 3;

	while (*name) {
		size_t length = g_ascii_isalpha(*name) ? 1 + strspn(name + 1, G_CSET_a_2_z) : 1;
		g_autofree char *word = g_ascii_strdown(name, (gssize)length);

		if (length >= shortest)
			tokens_add(tokens, TOKENS_NEAR, input_of_text(word));
		name += length;
	}
}

/* The registrar's own name comes too, as that of a library whose function this is: string.rep. */
static void add_registered_names(Tokens *tokens, const Graph *graph, FunctionId function, bool with_registrars)
{
	for (const Registration *each = graph->registrations; each < graph->registrations + graph->registration_count;
	     each++) {
		Input name = { (const uint8_t *)graph->strings + each->name.first, each->name.count };

		if (each->function != function || is_message(name))
			continue;
		tokens_add(tokens, TOKENS_HINTED, name);
		if (with_registrars)
			add_registered_names(tokens, graph, each->registrar, false);
	}
}

void tokens_add_names(Tokens *tokens, const Graph *graph, const Target *target)
{
	ARRAY_FOR_EACH(TargetState, state, target->states) {
		ARRAY_FOR_EACH(TargetFrame, frame, state->frames)
			if (frame->function)
				add_words(tokens, frame->function);
		ARRAY_FOR_EACH(Step, step, state->steps)
			add_registered_names(tokens, graph, step_function(graph, step), true);
	}
}

void tokens_add_from_harness(Tokens *tokens, const Graph *graph)
{
	for (FunctionId id = 0; id < graph->function_count; id++)
		SPAN_FOR_EACH(i, graph->functions[id].tokens)
			if (graph->functions[id].flags & FUNCTION_OF_HARNESS && !is_message(string_at(graph, i)))
				tokens_add(tokens, TOKENS_HINTED, string_at(graph, i));
}

const GPtrArray *tokens_hinted(const Tokens *tokens)
{
	return tokens->pools[TOKENS_HINTED].text;
}

Input tokens_pick(const Tokens *tokens, Rng *rng, bool text_only)
{
	static const TokenSource draws[] = { TOKENS_DICTIONARY, TOKENS_DICTIONARY, TOKENS_NEAR,	   TOKENS_HINTED,
					     TOKENS_NEAR,	TOKENS_REQUIRED,   TOKENS_COMPARED };
	size_t first = rng_below(rng, G_N_ELEMENTS(draws));

	for (size_t i = 0; i < G_N_ELEMENTS(draws); i++) {
		const Pool *pool = &tokens->pools[draws[(first + i) % G_N_ELEMENTS(draws)]];
		const GPtrArray *list = text_only ? pool->text : pool->all;

		if (list->len)
			return input_of(list->pdata[rng_below(rng, list->len)]);
	}
	return input_of_text("0");
}
