/* Which faults would prove a finding right. */
#include "formats.h"

#define KIND(name) (1u << FAULT_##name)
/* An access far out of bounds misses the red zones, and UBSan may see a bad index before ASan does. */
#define OUT_OF_BOUNDS                                                                                              \
	(KIND(HEAP_OVERFLOW) | KIND(STACK_BUFFER_OVERFLOW) | KIND(GLOBAL_OVERFLOW) | KIND(BAD_SIZE) | KIND(SEGV) | \
	 KIND(UNDEFINED))
#define BOUNDS_CHECKS "bounds object-size"

typedef struct {
	uint32_t kinds;
	unsigned cwes[20];
	/* A pattern over a rule's name or a message, in lower case and with letters only. */
	const char *words;
	const char *codes;  /* a pattern over the numbered rules of MSVC, PVS-Studio and SonarQube, or NULL */
	const char *checks; /* those of UBSan that show it, or NULL */
	uint32_t roles;	    /* a bit for each stack beside the fault's on which a finding's line may stand */
	bool is_null;	    /* its SEGV is through a null pointer */
} Weakness;

static const Weakness weaknesses[] = {
	{ .kinds = OUT_OF_BOUNDS,
	  .cwes = { 119, 120, 121, 122, 123, 124, 125, 126, 127, 129, 170, 193, 786, 787, 788, 805, 806, 823 },
	  .words = "outofbound|arraybound|buffer(over|under|access)|overflowbuffer|stringop|overrun|pasttheend|"
		   "negativeindex|insecureapi|unboundedwrite|badlyboundedwrite",
	  .codes = "C6(053|054|20[013]|38[56])|C4789|V5(12|57)|V645|V781|S(3519|5782|5801|5813|5814|6069)",
	  .checks = BOUNDS_CHECKS },
	/* Functions that are dangerous, and format strings, do their harm out of bounds. */
	{ .kinds = OUT_OF_BOUNDS,
	  .cwes = { 134, 242, 676 },
	  .words = "formatstring|formatoverflow",
	  .codes = "V618|S(1079|1081|5281)",
	  .checks = BOUNDS_CHECKS },
	/* Without UBSan, a wrong number shows only when it is used as a size or an index. */
	{ .kinds = OUT_OF_BOUNDS | KIND(OUT_OF_MEMORY),
	  .cwes = { 131, 190, 191, 194, 195, 197, 680, 681 },
	  .words = "integer(over|under)flow|signconversion|arithmeticexpression|allocis(zero|negative)|"
		   "allocmaybenegative",
	  .codes = "C6297|C26451|V1028|V1083|S3949",
	  .checks = BOUNDS_CHECKS " signed-integer-overflow unsigned-integer-overflow shift pointer-overflow "
				  "float-cast-overflow",
	  .roles = 1 << ROLE_ALLOC },
	{ .kinds = KIND(USE_AFTER_FREE) | KIND(DOUBLE_FREE),
	  .cwes = { 416, 672, 825 },
	  .words = "useafter(free|delete)|afteritisfreed|deallocuse|deallocret|vectorinvalidation|invalidcontainer",
	  .codes = "V774|S3529",
	  .roles = 1 << ROLE_FREE },
	{ .kinds = KIND(USE_AFTER_SCOPE),
	  .cwes = { 562 },
	  .words = "stack(variable)?address|dangling|afterlifetime|stalestackframe|invalidlifetime|returnlocal",
	  .codes = "C4172|V50[67]|V558|S946" },
	{ .kinds = KIND(DOUBLE_FREE) | KIND(BAD_FREE),
	  .cwes = { 415 },
	  .words = "doublefree|freereleased|freedtwice",
	  .codes = "V586|S3520",
	  .roles = 1 << ROLE_FREE },
	{ .kinds = KIND(BAD_FREE),
	  .cwes = { 590, 761, 762, 763 },
	  .words = "freeofnonheap|mismatch(ed|ing)?((de)?alloc|new)|(free|delete|array)mismatch|notmemoryallocated|"
		   "badfree|deletearray",
	  .codes = "C62(7[89]|8[03])|V611|V726|S1232",
	  .roles = 1 << ROLE_ALLOC },
	{ .kinds = KIND(SEGV) | KIND(UNDEFINED),
	  .cwes = { 476, 690 },
	  .words = "null(ptr|pointer|deref|arg|param|returns)|dereferenceofnull|forwardnull|reverseinull|"
		   "missingnulltest|pointernotchecked",
	  .codes = "C6011|C6387|C2818[23]|V(522|595|769|1004)|S(2259|2637|3807)",
	  .checks = "null nonnull-attribute pointer-overflow",
	  .is_null = true },
	{ .kinds = KIND(FPE) | KIND(UNDEFINED),
	  .cwes = { 369 },
	  .words = "div(ide|ision)?(by)?zero|zerodiv",
	  .codes = "C472[34]|V609|S3518",
	  .checks = "integer-divide-by-zero" },
	{ .kinds = KIND(UNINITIALIZED) | KIND(SEGV),
	  .cwes = { 456, 457, 824, 908 },
	  .words = "uninit|garbage",
	  .codes = "C6001|C470[013]|V614|S836" },
	{ .kinds = KIND(LEAK),
	  .cwes = { 401 },
	  .words = "(mem|memory|malloc|partial|potential|delete|resource)leak|neverfree|notbefreed",
	  .codes = "C6(014|308)|V701|V773|S3584",
	  .roles = 1 << ROLE_ALLOC },
	{ .kinds = KIND(OUT_OF_MEMORY) | KIND(STACK_EXHAUSTION),
	  .cwes = { 770, 789 },
	  .words = "allocationsize|vlasize|alloc(is|maybe)(big|tainted)" },
	{ .kinds = KIND(STACK_EXHAUSTION), .cwes = { 674 }, .words = "recursion", .codes = "C4717|S2190" },
	{ .kinds = KIND(ABORT), .cwes = { 617 }, .words = "reachableassert|taintedassert" },
	{ .kinds = KIND(DATA_RACE), .cwes = { 366 }, .words = "datarace|threadsafety" },
	{ .kinds = KIND(UNDEFINED),
	  .cwes = { 1335 },
	  .words = "shift(count|toomany|negative)|bitwiseshift|badshift|(left|right)shiftisundefined",
	  .codes = "C4293|C2645[23]|V610",
	  .checks = "shift" },
};

/* The functions below return a bit for each row. */

static uint32_t named_by_cwe(unsigned cwe)
{
	for (size_t i = 0; i < G_N_ELEMENTS(weaknesses); i++)
		for (const unsigned *listed = weaknesses[i].cwes; *listed; listed++)
			if (*listed == cwe)
				return 1U << i;
	return 0;
}

static uint32_t named_by_cwes(const char *text)
{
	uint32_t rows = 0;

	while (text && (text = strcasestr(text, "cwe-"))) {
		text += strlen("cwe-");
		rows |= named_by_cwe(number_from_text(text));
	}
	return rows;
}

/* Dropping all but letters makes one word of doubleFree, DOUBLE_FREE and double-'free'. */
static uint32_t named_by_words(const char *text)
{
	static GRegex *patterns[G_N_ELEMENTS(weaknesses)];
	g_autoptr(GString) letters = g_string_new(NULL);
	uint32_t rows = 0;

	for (; text && *text; text++)
		if (g_ascii_isalpha(*text))
			g_string_append_c(letters, g_ascii_tolower(*text));
	for (size_t i = 0; i < G_N_ELEMENTS(weaknesses); i++)
		if (g_regex_match(regex_cached(&patterns[i], weaknesses[i].words), letters->str, 0, NULL))
			rows |= 1U << i;
	return rows;
}

static uint32_t named_by_code(const char *rule)
{
	static GRegex *patterns[G_N_ELEMENTS(weaknesses)];

	for (size_t i = 0; rule && i < G_N_ELEMENTS(weaknesses); i++) {
		g_autofree char *whole =
			patterns[i] ? NULL : g_strdup_printf("\\b(%s)$", weaknesses[i].codes ?: "(?!)");

		if (g_regex_match(regex_cached(&patterns[i], whole), rule, 0, NULL))
			return 1U << i;
	}
	return 0;
}

void finding_classify(Finding *finding, const char *cwes)
{
	/*
	 * A rule's CWE may be that of a consequence. A message quotes the program's own names, so its words count only
	 * for a rule as broad as unix.Malloc.
	 */
	uint32_t rows = named_by_words(finding->rule) ?: named_by_code(finding->rule);

	rows = rows ?: named_by_cwes(cwes) | named_by_cwes(finding->message);
	finding->weaknesses = rows ?: named_by_words(finding->message);
	for (size_t i = 0; i < G_N_ELEMENTS(weaknesses); i++)
		if (finding->weaknesses & 1U << i)
			finding->kinds |= weaknesses[i].kinds;
}

static bool fits(const Weakness *weakness, const Report *crash, StateRole role)
{
	if (!(weakness->kinds & 1U << crash->kind) || (role != ROLE_FAULT && !(weakness->roles & 1U << role)))
		return false;
	if (crash->kind == FAULT_UNDEFINED)
		return crash->check && strstr(weakness->checks, crash->check);
	/* An uninitialised pointer may be null too, but so may one from a failed allocation. Only MSan can tell. */
	if (crash->kind == FAULT_SEGV && report_names_address(crash))
		return weakness->is_null == report_is_null_access(crash);
	return true;
}

bool finding_fits(const Finding *finding, const Report *crash, StateRole role)
{
	if (!finding->weaknesses)
		return !finding->kinds || finding->kinds & 1U << crash->kind;
	for (size_t i = 0; i < G_N_ELEMENTS(weaknesses); i++)
		if (finding->weaknesses & 1U << i && fits(&weaknesses[i], crash, role))
			return true;
	return false;
}
