#include "draft.h"

#include "fuzzer/config/campaign_plan.h"

typedef struct {
	GHashTable *prototypes;
	GString *declarations, *body;
	unsigned objects, numbers;
	bool takes_input, needs_file;
} Draft;

static const char head[] =
	"/* Drafted by ebfuzz. Check that a real caller could make these calls, before you trust a crash. */\n"
	"#define _GNU_SOURCE\n"
	"#undef LLVMFuzzerTestOneInput\n"
	"#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
	"#include <sys/mman.h>\n#include <unistd.h>\n\n";

static const char start[] = "\n/* ebfuzz knows a draft by this name. Rename the function once you have checked it. */\n"
			    "__attribute__((noinline)) void " DRAFT_MARKER
			    "(char *buffer, char *string, size_t size, const uint8_t *numbers)\n{\n"
			    "\tlong result[8] = { 0 };\n";

static const char opening[] = "\tint file = memfd_create(\"input\", 0);\n"
			      "\tchar path[32];\n\n"
			      "\tsnprintf(path, sizeof(path), \"/proc/self/fd/%d\", file);\n"
			      "\tif (write(file, buffer, size) != (ssize_t)size)\n\t\tabort();\n\n"
			      "\tFILE *stream = fopen(path, \"rb\");\n";

static const char closing[] = "\tfclose(stream);\n\tclose(file);\n";

#define ENTRY                                                                                                     \
	"}\n\nint LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)\n{\n"                                  \
	"\tconst size_t count = %u; /* of the bytes at the end that are the calls' numbers */\n\n"                \
	"\tif (size < count)\n\t\treturn 0;\n\tsize -= count;\n\n"                                                \
	"\tchar *buffer = memcpy(malloc(size), data, size), *string = memcpy(calloc(size + 1, 1), data, size);\n" \
	"\t" DRAFT_MARKER "(buffer, string, size, data + size);\n\tfree(buffer);\n\tfree(string);\n\treturn 0;\n}\n"

static bool name_has(const Parameter *parameter, const char *pattern)
{
	return g_regex_match_simple(pattern, parameter->name ?: "", G_REGEX_CASELESS, 0);
}

/* Whether parameter `index` is the length of the one before it. Characters may as well be followed by flags. */
static bool is_length(const Prototype *function, unsigned index)
{
	if (!index || index >= function->parameters->len)
		return false;

	const Parameter *own = &g_array_index(function->parameters, Parameter, index), *before = own - 1;
	return own->class == TYPE_INTEGER && (before->class == TYPE_BYTES || before->class == TYPE_CHARACTERS) &&
	       (own->size == sizeof(size_t) || name_has(own, "len|siz|sz|count|bytes|^n"));
}

static bool takes_input(const Prototype *function)
{
	for (unsigned i = 0; i < function->parameters->len; i++) {
		TypeClass class = g_array_index(function->parameters, Parameter, i).class;

		if (class == TYPE_CHARACTERS || class == TYPE_STREAM || is_length(function, i))
			return true;
	}
	return false;
}

static bool needs_no_object(const Prototype *function)
{
	for (unsigned i = 0; i < function->parameters->len; i++) {
		TypeClass class = g_array_index(function->parameters, Parameter, i).class;

		if (class == TYPE_OTHER || class == TYPE_OBJECT || (class == TYPE_BYTES && !is_length(function, i + 1)))
			return false;
	}
	return true;
}

/* Lower is better. If the input has to come through the maker, a parser is the likeliest to let all of it through. */
static unsigned rank_maker(const Prototype *maker, bool wants_input)
{
	bool parses = g_regex_match_simple("parse|read|load|open|decode", maker->name, G_REGEX_CASELESS, 0);

	return (takes_input(maker) != wants_input) * 1000 + (parses != wants_input) * 100 + maker->parameters->len;
}

static const Prototype *find_maker(GHashTable *prototypes, const char *structure, bool wants_input)
{
	const Prototype *best = NULL;
	GHashTableIter each;
	gpointer value;

	for (g_hash_table_iter_init(&each, prototypes); structure && g_hash_table_iter_next(&each, NULL, &value);) {
		const Prototype *maker = value;

		if (maker->result.structure == structure && needs_no_object(maker) &&
		    (!best || ((int)rank_maker(maker, wants_input) - (int)rank_maker(best, wants_input)
				       ?: strcmp(maker->name, best->name)) < 0))
			best = maker;
	}
	return best;
}

static const char *type_name(Parameter parameter)
{
	static const char *const integers[] = { [1] = "char ", [2] = "short ", [4] = "int ", [8] = "long " };

	if (parameter.class == TYPE_INTEGER)
		return integers[parameter.size];
	return parameter.class == TYPE_VOID ? "void " : parameter.class == TYPE_BOOL ? "_Bool " : "void *";
}

/* By its symbol, which for C++ is mangled. The draft needs none of the program's headers. */
static void declare(Draft *draft, const Prototype *function)
{
	g_string_append_printf(draft->declarations, "%s%s(", type_name(function->result), function->symbol);
	for (unsigned i = 0; i < function->parameters->len; i++) {
		Parameter parameter = g_array_index(function->parameters, Parameter, i);

		g_string_append_printf(draft->declarations, "%s%s%s", i ? ", " : "", type_name(parameter),
				       parameter.name ?: "");
	}
	g_string_append(draft->declarations, function->parameters->len ? ");\n" : "void);\n");
}

static char *call_of(Draft *draft, const Prototype *function);

static char *make_object(Draft *draft, const Prototype *user, const char *structure)
{
	const Prototype *maker = find_maker(draft->prototypes, structure, !takes_input(user));
	g_autofree char *call = maker ? call_of(draft, maker) : NULL;
	char *name = call ? g_strdup_printf("object%u", ++draft->objects) : NULL;

	if (name)
		g_string_append_printf(draft->body, "\tvoid *%s = %s;\n\tif (!%s)\n\t\tgoto end;\n", name, call, name);
	return name;
}

static char *argument_for(Draft *draft, const Prototype *function, unsigned index)
{
	const Parameter *parameter = &g_array_index(function->parameters, Parameter, index);
	bool is_path = parameter->class == TYPE_CHARACTERS && name_has(parameter, "path|file|fname");

	if (is_length(function, index) || is_length(function, index + 1))
		return g_strdup(is_length(function, index) ? "size" : "buffer");
	draft->needs_file |= is_path || parameter->class == TYPE_STREAM;
	switch (parameter->class) {
	case TYPE_BOOL:
	case TYPE_INTEGER:
		return g_strdup_printf("numbers[%u]", draft->numbers++);
	case TYPE_CHARACTERS:
		return g_strdup(is_path ? "path" : "string");
	case TYPE_STREAM:
		return g_strdup("stream");
	case TYPE_RESULT:
		return g_strdup("result");
	case TYPE_OBJECT:
		return make_object(draft, function, parameter->structure);
	default:
		return NULL;
	}
}

/* Adds what has to come before the call to the body. NULL if some argument cannot be made. */
static char *call_of(Draft *draft, const Prototype *function)
{
	g_autoptr(GString) call = g_string_new(function->symbol);

	g_string_append_c(call, '(');
	for (unsigned i = 0; i < function->parameters->len; i++) {
		g_autofree char *argument = argument_for(draft, function, i);

		if (!argument)
			return NULL;
		g_string_append_printf(call, "%s%s", i ? ", " : "", argument);
	}
	declare(draft, function);
	draft->takes_input |= takes_input(function);
	return g_strconcat(call->str, ")", NULL);
}

char *draft_harness(const Prototype *function, GHashTable *prototypes)
{
	g_autoptr(GString) declarations = g_string_new(NULL);
	g_autoptr(GString) body = g_string_new(NULL);
	Draft draft = { .prototypes = prototypes, .declarations = declarations, .body = body };
	g_autofree char *call = function->result.class == TYPE_OTHER ? NULL : call_of(&draft, function);

	if (!call || !draft.takes_input)
		return NULL;
	return g_strdup_printf("%s%s%s%s\n%s\t%s;\n%s%s" ENTRY, head, declarations->str, start,
			       draft.needs_file ? opening : "", body->str, call, draft.objects ? "end:;\n" : "",
			       draft.needs_file ? closing : "", draft.numbers);
}
