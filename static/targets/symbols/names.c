/* One spelling for the function names of demanglers, debuggers and compilers. */
#include "names.h"

#include "report.h"

#include <stdlib.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)"
#define LAMBDA "{lambda}"
#define OPERATOR "operator"

/* The C++ ABI's demangler, whose header is C++ only. */
char *cxa_demangle(const char *name, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

static bool is_word(char c)
{
	return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80);
}

static bool take(const char **at, const char *prefix)
{
	size_t length = strlen(prefix);

	if (strncmp(*at, prefix, length) != 0)
		return false;
	*at += length;
	return true;
}

static bool take_word(const char **at, const char *word)
{
	const char *end = *at;

	if (!take(&end, word) || is_word(*end))
		return false;
	*at = end;
	return true;
}

static const char *skip_spaces(const char *at)
{
	return at + strspn(at, " ");
}

/* The length of the symbol that follows the word "operator", or 0 for new, delete and conversions. */
static size_t operator_length(const char *at)
{
	static const char *const symbols[] = { "()", "[]", "<=>", "<<=", ">>=", "->*",	"<<", ">>",
					       "->", "++", "--",  "&&",	 "||",	"\"\"", ",",  "~" };

	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
		if (strncmp(at, symbols[i], strlen(symbols[i])) == 0)
			return g_str_equal(symbols[i], "<<") && is_word(at[2]) ? 1 : strlen(symbols[i]);
	if (*at && strchr("+-*/%^&|!=<>", *at))
		return at[1] == '=' ? 2 : 1;
	return 0;
}

static const char *skip_quoted(const char *at)
{
	const char *end = at + 1;

	while (*end && *end != '"')
		end += end[0] == '\\' && end[1] ? 2 : 1;
	return *end ? end + 1 : end;
}

const char *name_skip_group(const char *at)
{
	unsigned brackets = 0, angles = 0;

	do {
		/* Inside brackets, < and > may be comparisons or a debugger's values. */
		if (*at == '"') {
			at = skip_quoted(at);
		} else if (*at == '\'' && at[1] && at[2] == '\'') {
			at += 3;
		} else if (!brackets && take_word(&at, OPERATOR)) {
			at += operator_length(at);
		} else if (brackets || !take(&at, "->")) {
			brackets += *at == '(' || *at == '[' || *at == '{';
			angles += !brackets && *at == '<';
			angles -= !brackets && angles && *at == '>';
			brackets -= brackets && (*at == ')' || *at == ']' || *at == '}');
			at++;
		}
	} while (*at && (brackets || angles));
	return at;
}

static const char *skip_qualifiers(const char *at)
{
	for (;;) {
		const char *next = skip_spaces(at);

		if (!take_word(&next, "const") && !take_word(&next, "volatile") && !take_word(&next, "mutable") &&
		    !take(&next, "&"))
			return at;
		at = next;
	}
}

/* The end of a lambda's type that starts here, or NULL. */
static const char *skip_lambda(const char *at)
{
	static const char *const groups[] = { "{lambda", "<lambda", "(lambda", "(anonymous class)", "(unnamed class)" };

	for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
		if (*at == groups[i][0] && strncmp(at, groups[i], strlen(groups[i])) == 0)
			return name_skip_group(at);
	if (take(&at, "$_") && g_ascii_isdigit(*at))
		return at + strspn(at, "0123456789");
	if (!take(&at, "'lambda"))
		return NULL;
	at += strspn(at, "0123456789'");
	if (*at == '<')
		at = name_skip_group(at);
	return *at == '(' ? name_skip_group(at) : at;
}

/* Copies what follows the word "operator": a symbol, new or delete, or the type of a conversion. */
static const char *copy_operator(GString *name, const char *at)
{
	size_t length = operator_length(skip_spaces(at));

	g_string_append(name, OPERATOR);
	if (length) {
		at = skip_spaces(at);
		g_string_append_len(name, at, (gssize)length);
		return skip_spaces(at + length);
	}
	while (*at && *at != '(') {
		if (*at == '<' || (*at == '[' && at[1] != ']'))
			at = name_skip_group(at);
		else if (*at == ' ' && !is_word(at[1]))
			at++;
		else
			g_string_append_c(name, *at++);
	}
	return at;
}

static bool is_clone_suffix(const char *at)
{
	static const char *const suffixes[] = { ".isra",    ".part",   ".constprop", ".cold",	     ".lto_priv",
						".llvm",    ".__uniq", ".clone",     ".specialized", ".localalias",
						".argelim", ".cfi",    "._omp_fn",   ".simdclone" };

	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
		if (take_word(&at, suffixes[i]))
			return true;
	return g_ascii_isdigit(at[1]);
}

/* Handles a parenthesis outside all brackets. Returns where the name goes on, or NULL if these were its parameters. */
static const char *pass_parenthesis(const GString *name, const char *at)
{
	if (name->len == 0 && (at[1] == '*' || at[1] == '&'))
		return at + 1; /* It returns a pointer to a function or an array. */
	if (name->len == 0 || g_str_equal(name->str, "decltype"))
		return name_skip_group(at);
	at = skip_qualifiers(name_skip_group(at));
	return strncmp(at, "::", 2) == 0 ? at : NULL;
}

/* Handles a space, * or &, which ends either the return type or the name. */
static const char *pass_separator(GString *name, const char *at)
{
	const char *next = at + strspn(at, " *&");
	bool name_follows = is_word(*next) || *next == '{' || strncmp(next, "(*", 2) == 0 ||
			    strncmp(next, ANONYMOUS, strlen(ANONYMOUS)) == 0;

	if (name_follows && *skip_spaces(skip_qualifiers(at)))
		g_string_truncate(name, 0);
	else if (name_follows)
		return NULL;
	return next;
}

static const char *simplify_next(GString *name, const char *at)
{
	bool starts_part = name->len == 0 || name->str[name->len - 1] == ':';
	const char *lambda_end = starts_part ? skip_lambda(at) : NULL;

	if (lambda_end) {
		g_string_append(name, LAMBDA);
		return lambda_end;
	}
	if (starts_part && (take(&at, ANONYMOUS) || take(&at, "{anonymous}"))) {
		g_string_append(name, ANONYMOUS);
		return at;
	}
	if (starts_part && take_word(&at, OPERATOR))
		return copy_operator(name, at);
	if (starts_part && (take(&at, "{unnamed type") || take(&at, "'unnamed"))) {
		g_string_append(name, "{unnamed}");
		return at + strspn(at, "#0123456789}'");
	}
	if (*at == '(')
		return pass_parenthesis(name, at);
	if (*at == '<' || *at == '[')
		return name_skip_group(at);
	if (*at == ' ' || *at == '*' || *at == '&')
		return pass_separator(name, at);
	if (*at == '@' || (*at == '.' && name->len && is_clone_suffix(at)))
		return NULL;
	g_string_append_c(name, *at);
	return at + 1;
}

char *name_demangle(const char *name)
{
	if (strncmp(name, "_Z", 2) != 0)
		return g_strdup(name);

	g_autofree char *symbol = g_strndup(name, strcspn(name, ".@[ "));
	int status = 0;
	char *demangled = cxa_demangle(symbol, NULL, NULL, &status);
	char *copy = g_strdup(demangled ? demangled : name);

	free(demangled);
	return copy;
}

const char *function_name_normalise(const char *name)
{
	if (!name)
		return NULL;

	const char *at = name;
	while (is_word(*at))
		at++;
	if (!*at && strncmp(name, "_Z", 2) != 0)
		return g_intern_string(name);

	g_autofree char *demangled = name_demangle(name);
	g_autoptr(GString) simple = g_string_sized_new(strlen(demangled));
	for (at = demangled; at && *at;)
		at = simplify_next(simple, at);
	return g_intern_string(simple->len ? simple->str : name);
}
