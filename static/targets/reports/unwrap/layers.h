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
#define LANDMARK                                                                                                 \
	"(?:\\*\\s+)?frame\\s+#\\d+:|\\*\\s+thread\\s+#|"                                                        \
	"(?<![\\w)&#](?<!#012|\\\\n))#(?:0|[1-9]\\d*)(?:\\s|&nbsp;|$)++"                                         \
	"(?=$|0x|0$|\\x1b|[<&]|\\(anon|[\\w~]*[_:<(&]|[a-zA-Z]\\w*(?:$|\\s+[(/<&]|\\s+\\S+:\\d))(?![\\d:]+\\s)|" \
	"\\b(?:at|by)\\s+(?:\\x1b\\[[\\d;]*m)?0x[0-9A-F]+[:\\x1b]|==\\d+==|"                                     \
	"\\b(?:ERROR|WARNING|SUMMARY):\\s+\\w+Sanitizer|Crash\\s+(?:Type|Address|State):|"                       \
	"(?:<|&lt;)/?(?:frame|stack|ip|obj|fn|dir|file|line|what|auxwhat)(?:>|&gt;)"

/* The program's name in a line of a system log. */
#define SYSLOG_TAG "(?:[\\w./-]+\\[\\d+\\]|kernel): "

typedef struct {
	char *text;
	int landmark; /* its offset, or -1 */
} Line;

/* In a word's shape, these stand for a number, and for a run of both letters and digits. */
#define SHAPE_DIGITS "\1"
#define SHAPE_MIXED "\2"

char *word_shape(const char *word, const char *end);

/* Such a word is no prefix. In text that was joined, the end of one frame stands before the next. */
bool is_part_of_frame(const char *word, size_t length);

/* The shape of the first word of a prefix. */
typedef struct Prefix Prefix;

/* The first word that the report's lines share, or NULL. */
Prefix *prefix_learn(const GArray *lines);
void prefix_free(Prefix *prefix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prefix, prefix_free)

/* false for a NULL prefix. */
bool prefix_starts(const Prefix *prefix, const char *line);

/* Each of these appends the lines to `out` with one layer taken off, or returns false if they have no such layer. */
bool prefix_remove(const GArray *lines, const Prefix *prefix, GString *out);
bool joined_prefixes_remove(const GArray *lines, GString *out);
bool indent_remove(const GArray *lines, GString *out);
bool padding_remove(const GArray *lines, GString *out);
bool double_spacing_remove(const GArray *lines, GString *out);
/* A line that starts with `prefix` continues no other. Breaks are removed `again` only on stronger evidence. */
bool breaks_remove(const GArray *lines, const Prefix *prefix, bool again, GString *out);

/*
 * Each of these changes the text in place, and returns whether there was anything to decode. The first takes what
 * hides the shape of lines: quoted-printable, percent signs, JSON records and no-break spaces.
 */
bool transfer_encoding_decode(GString *text);
bool line_breaks_decode(GString *text);
bool characters_decode(GString *text);

/* A line without its entities and colours. */
char *line_decode(const char *line);
