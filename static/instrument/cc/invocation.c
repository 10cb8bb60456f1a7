#include "invocation.h"

#include "sites.h"

#include <string.h>

/* Options whose value may be the next argument. */
static const char *const with_value[] = {
	"-o",
	"-x",
	"-I",
	"-D",
	"-U",
	"-L",
	"-l",
	"-B",
	"-T",
	"-u",
	"-z",
	"-e",
	"-MF",
	"-MT",
	"-MQ",
	"-MJ",
	"-include",
	"-include-pch",
	"-imacros",
	"-isystem",
	"-iquote",
	"-idirafter",
	"-isysroot",
	"--sysroot",
	"-target",
	"-Xclang",
	"-Xlinker",
	"-Xassembler",
	"-Xpreprocessor",
	"-mllvm",
	"--param",
	"-rpath",
	NULL,
};

/* Prefixes of the options that an analyser needs to parse the source as the compiler did. */
static const char *const parsing[] = {
	"-I",
	"-D",
	"-U",
	"-std=",
	"-ansi",
	"-include",
	"-imacros",
	"-isystem",
	"-iquote",
	"-idirafter",
	"-isysroot",
	"--sysroot",
	"-nostdinc",
	"-pthread",
	"-funsigned-char",
	"-fsigned-char",
	"-fms-extensions",
	"-fno-exceptions",
	"-fno-rtti",
	"-fopenmp",
	"-fwrapv",
	"-fno-strict-overflow",
	"-fno-builtin",
	"-mpclmul",
	"-maes",
	"-mbmi",
	"-mssse3",
	"-march=",
	"-msse",
	"-mavx",
	NULL,
};

/* Link-time optimisation and the folding of identical functions would move code away from its slots' records. */
static const char *const dropped[] = {
	"-flto", "-ffat-lto-objects", "-fwhole-program-vtables", "-fvirtual-function-elimination", "-Wl,--icf=", NULL,
};

static const char *const without_code[] = { "-E", "-M", "-MM", "-fsyntax-only", "-emit-llvm", "--analyze", NULL };
static const char *const without_link[] = { "-c", "-S", "-r", "--precompile", NULL };
static const char *const source_suffixes[] = {
	".c", ".i", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CC", ".CPP", ".CXX", ".ii", ".cppm", NULL,
};
static const char *const header_suffixes[] = { ".h", ".hh", ".hpp", ".hxx", ".H", NULL };

/* What the arguments so far have shown. */
typedef struct {
	const char *language; /* of the last -x */
	bool has_source, has_linkable, makes_no_code, stops_before_link, shared, fuzzer, gold;
} Seen;

static bool has_any_prefix(const char *argument, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (g_str_has_prefix(argument, *prefixes))
			return true;
	return false;
}

static void see_input(Seen *seen, const char *path)
{
	const char *suffix = strrchr(path, '.') ?: "";
	bool by_suffix = strcmp(seen->language, "none") == 0;
	bool header =
		by_suffix ? g_strv_contains(header_suffixes, suffix) : g_str_has_suffix(seen->language, "-header");
	bool source = by_suffix ? g_strv_contains(source_suffixes, suffix) : seen->language[0] == 'c';

	/* A precompiled header must be made with the options of the files that use it. */
	seen->has_source |= source || header;
	seen->has_linkable |= !header;
}

static void see_option(Seen *seen, const char *option, const char *value)
{
	if (g_str_has_prefix(option, "-x"))
		seen->language = value ? value : option + strlen("-x");
	seen->makes_no_code |= g_strv_contains(without_code, option);
	seen->stops_before_link |= g_strv_contains(without_link, option);
	seen->gold |= (g_str_has_prefix(option, "-fuse-ld=") || g_str_has_prefix(option, "--ld-path=")) &&
		      g_str_has_suffix(option, "gold");
	seen->shared |= strcmp(option, "-shared") == 0;
}

/* The option without libFuzzer, or NULL if nothing is left of it. */
static char *without_fuzzer(Seen *seen, const char *option)
{
	/* What $LIB_FUZZING_ENGINE was in OSS-Fuzz before it became -fsanitize=fuzzer. Old build scripts name it. */
	if (strcmp(option, "-lFuzzingEngine") == 0) {
		seen->fuzzer = true;
		return NULL;
	}

	bool enables = g_str_has_prefix(option, "-fsanitize=");
	if (!enables && !g_str_has_prefix(option, "-fno-sanitize="))
		return g_strdup(option);

	const char *list = strchr(option, '=') + 1;
	g_auto(GStrv) names = g_strsplit(list, ",", -1);
	g_autoptr(GString) kept = g_string_new(NULL);
	for (char **name = names; *name; name++) {
		if (strcmp(*name, "fuzzer") == 0)
			seen->fuzzer = enables;
		else if (strcmp(*name, "fuzzer-no-link") != 0)
			g_string_append_printf(kept, ",%s", *name);
	}
	return kept->len ? g_strdup_printf("%.*s%s", (int)(list - option), option, kept->str + 1) : NULL;
}

static void keep_option(Invocation *invocation, Seen *seen, const char *option, const char *value)
{
	char *kept = has_any_prefix(option, dropped) ? NULL : without_fuzzer(seen, option);
	if (!kept)
		return;

	g_ptr_array_add(invocation->arguments, kept);
	if (value)
		g_ptr_array_add(invocation->arguments, g_strdup(value));
	if (!has_any_prefix(option, parsing) || strcmp(option, "-include-pch") == 0)
		return;
	g_string_append_printf(invocation->recorded, "%s" COMMAND_SEPARATOR, option);
	if (value)
		g_string_append_printf(invocation->recorded, "%s" COMMAND_SEPARATOR, value);
}

Invocation invocation_read(const GPtrArray *arguments)
{
	Invocation invocation = { .arguments = g_ptr_array_new_with_free_func(g_free), .recorded = g_string_new(NULL) };
	Seen seen = { .language = "none" };

	for (unsigned i = 0; i < arguments->len; i++) {
		const char *argument = arguments->pdata[i];
		if (argument[0] != '-' || !argument[1]) {
			see_input(&seen, argument);
			g_ptr_array_add(invocation.arguments, g_strdup(argument));
			continue;
		}

		bool has_value = g_strv_contains(with_value, argument) && i + 1 < arguments->len;
		const char *value = has_value ? arguments->pdata[++i] : NULL;
		see_option(&seen, argument, value);
		keep_option(&invocation, &seen, argument, value);
	}
	invocation.preprocesses = seen.has_source;
	invocation.compiles = seen.has_source && !seen.makes_no_code;
	invocation.links = seen.has_linkable && !seen.makes_no_code && !seen.stops_before_link;
	invocation.wants_driver = invocation.links && seen.fuzzer && !seen.shared;
	/* gold would keep the records of the code that it drops, and then fail on them. */
	if (invocation.links && seen.gold)
		g_ptr_array_add(invocation.arguments, g_strdup("-Wl,--no-gc-sections"));
	return invocation;
}

void invocation_clear(Invocation *invocation)
{
	g_ptr_array_unref(invocation->arguments);
	g_string_free(invocation->recorded, true);
}
