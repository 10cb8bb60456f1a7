/*
 * The inputs that tests spell out: string constants in code, here-documents in scripts, and paragraphs in lists. And
 * the examples in a manual.
 */
#include "samples.h"

/* Bytes. A shorter piece is a name or a word, and the dictionary has those already. */
#define SHORTEST_PIECE 6

static const char *const code_suffixes[] = { ".c", ".cc", ".cpp", ".cxx", ".py", NULL };
static const char *const script_suffixes[] = { "", ".sh", ".bash", ".bats", ".at", ".t", ".test", ".tests", NULL };
static const char *const manual_suffixes[] = { ".md", ".html", NULL };

typedef struct {
	SampleSearch *search;
	const char *name;
	unsigned count;
} Cutter;

bool may_spell_out_inputs(const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);

	if (g_strv_contains(manual_suffixes, name_suffix(lower)))
		return !strstr(lower, "test");
	return strstr(lower, "test") && (g_strv_contains(code_suffixes, name_suffix(lower)) ||
					 g_strv_contains(script_suffixes, name_suffix(lower)));
}

static void add_piece(Cutter *cutter, const char *family, const char *start, size_t length)
{
	if (length < SHORTEST_PIECE)
		return;

	g_autofree char *name = g_strdup_printf("%s#%u", cutter->name, ++cutter->count);
	samples_add(cutter->search, name, family, (Input){ (const uint8_t *)start, length });
}

/* `at` follows a backslash. Returns what follows the escape. */
static const char *read_escape(const char *at, GString *value)
{
	static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
	const bool is_hex = *at == 'x';
	const int base = is_hex ? 16 : 8, most_digits = is_hex ? 2 : 3;
	const char *digits = at + is_hex;
	int number = 0, count = 0;

	for (; count < most_digits && g_ascii_isxdigit(digits[count]) && g_ascii_xdigit_value(digits[count]) < base;
	     count++)
		number = number * base + g_ascii_xdigit_value(digits[count]);
	if (count) {
		g_string_append_c(value, (char)number);
		return digits + count;
	}
	if (*at != '\n')
		g_string_append_c(value, strchr(letters, *at) ? meanings[strchr(letters, *at) - letters] : *at);
	return at + 1;
}

/* `at` is at the opening quote. Returns what follows the constant. */
static const char *read_constant(const char *at, GString *value)
{
	const char quote = *at++;

	while (*at && *at != quote && *at != '\n') {
		if (*at == '\\' && at[1])
			at = read_escape(at + 1, value);
		else
			g_string_append_c(value, *at++);
	}
	return at + (*at == quote);
}

static void cut_constants(Cutter *cutter, const char *at)
{
	g_autoptr(GString) value = g_string_new(NULL);

	while ((at = strpbrk(at, "\"'")) && sample_search_goes_on(cutter->search)) {
		g_string_truncate(value, 0);
		/* Constants that stand side by side are one. */
		do {
			at = read_constant(at, value);
			at += strspn(at, " \t\r\n\\");
		} while (*at == '"');
		add_piece(cutter, "string constants", value->str, value->len);
	}
}

static void cut_here_documents(Cutter *cutter, const char *at)
{
	while ((at = strstr(at, "<<")) && sample_search_goes_on(cutter->search)) {
		at += strspn(at, "<-\\'\" ");

		size_t length = strspn(at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
		g_autofree char *end_line = g_strdup_printf("\n%.*s\n", (int)length, at);
		const char *start = strchr(at, '\n'), *end = start && length ? strstr(start, end_line) : NULL;

		if (end) {
			add_piece(cutter, "here-documents", start + 1, end - start);
			at = end;
		}
	}
}

static void cut_paragraphs(Cutter *cutter, const char *at)
{
	for (const char *end; (end = strstr(at, "\n\n")) && sample_search_goes_on(cutter->search);) {
		add_piece(cutter, "paragraphs", at, end + 1 - at);
		at = end + strspn(end, "\n");
	}
}

/* Markdown's fenced blocks, and HTML's preformatted ones. */
static void cut_examples(Cutter *cutter, const char *text)
{
	g_autoptr(GRegex) block = g_regex_new("(?|^```\\w*\\n(.*?)^```|<pre>(.*?)</pre>)",
					      G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_DOTALL, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(block, text, 0, &match);
	     g_match_info_matches(match) && sample_search_goes_on(cutter->search); g_match_info_next(match, NULL)) {
		g_autofree char *found = g_match_info_fetch(match, 1);
		g_autoptr(GString) example = g_string_new(found);

		g_string_replace(example, "&lt;", "<", 0);
		g_string_replace(example, "&gt;", ">", 0);
		g_string_replace(example, "&quot;", "\"", 0);
		g_string_replace(example, "&amp;", "&", 0);
		add_piece(cutter, "examples", example->str, example->len);
	}
}

void samples_from_text(SampleSearch *search, const char *name, Input text)
{
	g_autofree char *copy = g_strndup((const char *)text.bytes, text.length);
	Cutter cutter = { search, name, 0 };

	if (strlen(copy) < text.length)
		return;
	if (g_strv_contains(manual_suffixes, name_suffix(name))) {
		cut_examples(&cutter, copy);
		return;
	}
	if (g_strv_contains(code_suffixes, name_suffix(name))) {
		cut_constants(&cutter, copy);
		return;
	}
	cut_here_documents(&cutter, copy);
	if (!cutter.count)
		cut_paragraphs(&cutter, copy);
}
