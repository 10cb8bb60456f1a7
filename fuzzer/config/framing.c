#include "framing.h"

#include <stdlib.h>

bool length_field_parse(const char *text, LengthField *field, GError **error)
{
	g_autoptr(GRegex) syntax = g_regex_new("^length:(\\d{1,4}):(?:([1-8]):([bl])e|varint)(?::([-+]?\\d{1,4}))?$",
					       G_REGEX_CASELESS, 0, NULL);
	g_auto(GStrv) words = g_strsplit_set(text, " \t", -1);
	g_autofree char *compact = g_strjoinv("", words);
	g_autoptr(GMatchInfo) match = NULL;

	*field = (LengthField){ .kind = LENGTH_AUTO };
	if (g_ascii_strcasecmp(compact, "auto") == 0)
		return true;
	if (!g_regex_match(syntax, compact, 0, &match))
		return fail(error,
			    "'%s' is not a framing; write auto, length:OFFSET:WIDTH:be, length:OFFSET:WIDTH:le or "
			    "length:OFFSET:varint, with a width of 1 to 8 bytes",
			    text);

	g_autofree char *offset = g_match_info_fetch(match, 1), *width = g_match_info_fetch(match, 2);
	g_autofree char *order = g_match_info_fetch(match, 3), *extra = g_match_info_fetch(match, 4);
	*field = (LengthField){ !order || !*order		 ? LENGTH_VARINT
				: g_ascii_tolower(*order) == 'b' ? LENGTH_BIG_ENDIAN
								 : LENGTH_LITTLE_ENDIAN,
				strtoul(offset, NULL, 10), strtoul(width ?: "", NULL, 10),
				(int)strtol(extra ?: "", NULL, 10) };
	return true;
}

char *length_field_text(const LengthField *field)
{
	GString *text = g_string_new(NULL);

	if (field->kind == LENGTH_VARINT)
		g_string_printf(text, "length:%u:varint", field->offset);
	else
		g_string_printf(text, "length:%u:%u:%s", field->offset, field->width,
				field->kind == LENGTH_BIG_ENDIAN ? "be" : "le");
	if (field->extra)
		g_string_append_printf(text, ":%+d", field->extra);
	return g_string_free(text, FALSE);
}
