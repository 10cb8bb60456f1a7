/* The layers of wrapping, and what they share. */
#pragma once

#include "errors.h"

/* A pattern that is compiled on first use, and kept. */
typedef struct {
	const char *source;
	GRegex *regex;
} Pattern;

const GRegex *pattern_regex(Pattern *pattern);

/* Where the pattern first matches, or -1. */
int pattern_find(Pattern *pattern, const char *text);

/* What only a report's own lines have. The text before a landmark may be a prefix; the landmark never is. */
#define LANDMARK                                                                                                       \
	"(?:\\*\\s+)?frame\\s+#\\d+:|\\*\\s+thread\\s+#|(?<![\\w)&#])#\\d+(?:\\s|&nbsp;)++(?![\\d.]+\\s)|\\b(?:at|by)" \
	"\\s+0x[0-9A-F]+:|"                                                                                            \
	"==\\d+==|\\b(?:ERROR|WARNING|SUMMARY):\\s+\\w+Sanitizer|Crash\\s+(?:Type|Address|State):|"                    \
	"(?:<|&lt;)/?(?:frame|stack|ip|obj|fn|dir|file|line|what|auxwhat)(?:>|&gt;)"

typedef struct {
	char *text;
	int landmark; /* its offset, or -1 */
} Line;

/* The shape of the first word of a prefix, such as "\d+:\d+:\d+" for a time. */
typedef struct Prefix Prefix;

/* The first word that the report's lines share, or NULL. */
Prefix *prefix_learn(const GArray *lines);
void prefix_free(Prefix *prefix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prefix, prefix_free)

/* false for a NULL prefix. */
bool prefix_starts(const Prefix *prefix, const char *line);

/* Each of these appends the lines to `out` with one layer taken off, or returns false if they have no such layer. */
bool prefix_remove(const GArray *lines, const Prefix *prefix, GString *out);
bool indent_remove(const GArray *lines, GString *out);
bool double_spacing_remove(const GArray *lines, GString *out);
/* A line that starts with `prefix` continues no other. */
bool breaks_remove(const GArray *lines, const Prefix *prefix, GString *out);

/* Each of these changes the text in place, and returns whether there was anything to decode. */
bool transfer_encoding_decode(GString *text);
bool escapes_decode(GString *text);

/* The length of a line in characters, once its entities and colours are decoded. */
unsigned decoded_width(const char *line);
