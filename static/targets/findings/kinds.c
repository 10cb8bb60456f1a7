/* Which faults would prove a finding right. */
#include "formats.h"

#define KIND(name) (1u << FAULT_##name)
/* An access far out of bounds misses the red zones, and UBSan may see a bad index before ASan does. */
#define OUT_OF_BOUNDS                                                                                              \
	(KIND(HEAP_OVERFLOW) | KIND(STACK_BUFFER_OVERFLOW) | KIND(GLOBAL_OVERFLOW) | KIND(BAD_SIZE) | KIND(SEGV) | \
	 KIND(UNDEFINED))

typedef struct {
	uint32_t kinds;
	unsigned cwes[20];
	const char *words; /* a pattern over a rule's name or a message, in lower case and with letters only */
} Weakness;

static const Weakness weaknesses[] = {
	{ OUT_OF_BOUNDS,
	  { 119, 120, 121, 122, 123, 124, 125, 126, 127, 129, 131, 170, 193, 786, 787, 788, 805, 806, 823 },
	  "outofbound|arraybound|buffer(over|under|access)|stringop|overrun|pasttheend|negativeindex|insecureapi" },
	/* Functions that are dangerous, and format strings, do their harm out of bounds. */
	{ OUT_OF_BOUNDS, { 134, 242, 676 }, "formatstring|formatoverflow" },
	/* Without UBSan, a wrong number shows only when it is used as a size or an index. */
	{ OUT_OF_BOUNDS | KIND(OUT_OF_MEMORY),
	  { 190, 191, 194, 195, 197, 680, 681 },
	  "integer(over|under)flow|signconversion" },
	{ KIND(USE_AFTER_FREE) | KIND(DOUBLE_FREE),
	  { 416, 672, 825 },
	  "useafter(free|delete)|afteritisfreed|deallocuse|deallocret" },
	{ KIND(USE_AFTER_SCOPE), { 562 }, "stackaddress|dangling|afterlifetime|stalestackframe|invalidlifetime" },
	{ KIND(DOUBLE_FREE) | KIND(BAD_FREE), { 415 }, "doublefree|freereleased|freedtwice" },
	{ KIND(BAD_FREE), { 590, 761, 762, 763 }, "freeofnonheap|mismatch(ed|ing)?(de)?alloc|notmemoryallocated" },
	{ KIND(SEGV) | KIND(UNDEFINED), { 476, 690 }, "null(ptr|pointer|deref|arg|param)|dereferenceofnull" },
	{ KIND(FPE) | KIND(UNDEFINED), { 369 }, "div(ide|ision)?(by)?zero|zerodiv" },
	{ KIND(UNINITIALIZED) | KIND(SEGV), { 456, 457, 824, 908 }, "uninit|garbage" },
	{ KIND(LEAK), { 401 }, "(mem|memory|malloc|partial|potential|delete)leak|neverfree" },
	{ KIND(OUT_OF_MEMORY) | KIND(STACK_EXHAUSTION), { 770, 789 }, "allocationsize|vlasize" },
	{ KIND(STACK_EXHAUSTION), { 674 }, "recursion" },
	{ KIND(ABORT), { 617 }, "reachableassert|taintedassert" },
	{ KIND(DATA_RACE), { 366 }, "datarace|threadsafety" },
	{ KIND(UNDEFINED), { 1335 }, "shift(count|toomany|negative)|bitwiseshift" },
};

static uint32_t kinds_of_cwe(unsigned cwe)
{
	for (size_t i = 0; i < G_N_ELEMENTS(weaknesses); i++)
		for (const unsigned *listed = weaknesses[i].cwes; *listed; listed++)
			if (*listed == cwe)
				return weaknesses[i].kinds;
	return 0;
}

static uint32_t kinds_of_cwes(const char *text)
{
	uint32_t kinds = 0;

	while (text && (text = strcasestr(text, "cwe-"))) {
		text += strlen("cwe-");
		kinds |= kinds_of_cwe(number_from_text(text));
	}
	return kinds;
}

/* Dropping all but letters makes one word of doubleFree, DOUBLE_FREE and double-'free'. */
static uint32_t kinds_of_words(const char *text)
{
	static GRegex *patterns[G_N_ELEMENTS(weaknesses)];
	g_autoptr(GString) letters = g_string_new(NULL);
	uint32_t kinds = 0;

	for (; text && *text; text++)
		if (g_ascii_isalpha(*text))
			g_string_append_c(letters, g_ascii_tolower(*text));
	for (size_t i = 0; i < G_N_ELEMENTS(weaknesses); i++)
		if (g_regex_match(regex_cached(&patterns[i], weaknesses[i].words), letters->str, 0, NULL))
			kinds |= weaknesses[i].kinds;
	return kinds;
}

uint32_t fault_kinds_of(const char *cwes, const char *rule, const char *message)
{
	uint32_t kinds = kinds_of_cwes(cwes) | kinds_of_cwes(message) | kinds_of_words(rule);

	/* A message quotes the program's own names, so its words count only for a rule as broad as unix.Malloc. */
	return kinds ?: kinds_of_words(message);
}
