#include "text.h"

#include "bounded.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Bytes decoded at a time. The encoding is told from the first block. */
#define BLOCK_SIZE 65536
/* Bytes. A longer line is returned in pieces, so that memory stays bounded. */
#define PIECE_SIZE (4 << 20)
/* Bytes that are read a line at a time. Only there to end a stream that does not. */
#define STREAM_LIMIT (1 << 30)
/* Code units looked at to recognise UTF-16 and UTF-32 that have no byte-order mark. */
#define SNIFF_UNITS 512

#define BYTE_ORDER_MARK 0xfeff
#define REPLACEMENT 0xfffd
#define LONGEST_SEQUENCE 4

typedef struct {
	unsigned width; /* of a code unit, in bytes */
	bool big_endian;
} Encoding;

struct TextReader {
	char *name;
	int fd;
	Encoding encoding; /* width 0 until the first block is read */
	guint8 block[BLOCK_SIZE];
	size_t pending; /* bytes of `block` that are not decoded yet */
	size_t total;	/* bytes read */
	size_t limit;
	bool ended, after_cr, inside_line;
	GString *text; /* decoded; what comes before `start` has been returned */
	size_t start;
	GString *line;
};

static gunichar unit_at(Encoding encoding, const guint8 *bytes)
{
	gunichar unit = 0;

	for (unsigned i = 0; i < encoding.width; i++)
		unit = unit << 8 | bytes[encoding.big_endian ? i : encoding.width - 1 - i];
	return unit;
}

/* Reports and configs are mostly ASCII, which leaves zeros in known places of a wide encoding. */
static bool is_encoded_as(Encoding encoding, const guint8 *bytes, size_t length)
{
	size_t units = MIN(length / encoding.width, SNIFF_UNITS), ascii = 0;

	if (units > 0 && unit_at(encoding, bytes) == BYTE_ORDER_MARK)
		return true;
	for (size_t i = 0; i < units; i++) {
		gunichar unit = unit_at(encoding, bytes + i * encoding.width);
		ascii += unit > 0 && unit < 0x80;
	}
	return ascii > units / 2;
}

static Encoding detect_encoding(const guint8 *bytes, size_t length)
{
	/* UTF-32 goes first, since its little-endian mark starts with that of UTF-16. */
	static const Encoding wide[] = { { 4, false }, { 4, true }, { 2, false }, { 2, true } };

	for (size_t i = 0; i < G_N_ELEMENTS(wide); i++)
		if (is_encoded_as(wide[i], bytes, length))
			return wide[i];
	return (Encoding){ .width = 1 };
}

static gunichar from_windows_1252(guint8 byte)
{
	/* The rest of the code page is Latin-1. */
	static const guint16 from_0x80[] = {
		0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
		0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
		0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
	};

	return byte < 0xa0 ? from_0x80[byte - 0x80] : byte;
}

/* Logs mix encodings, so each byte that is not UTF-8 is taken as Windows-1252. Returns the bytes used. */
static size_t decode_narrow(const guint8 *bytes, size_t length, gunichar *character)
{
	*character = bytes[0] < 0x80 ? bytes[0] : g_utf8_get_char_validated((const char *)bytes, (gssize)length);
	if (*character <= 0x10ffff)
		return g_utf8_skip[bytes[0]];
	*character = from_windows_1252(bytes[0]);
	return 1;
}

static size_t decode_wide(Encoding encoding, const guint8 *bytes, size_t length, gunichar *character)
{
	*character = REPLACEMENT;
	if (length < encoding.width)
		return length;

	gunichar unit = unit_at(encoding, bytes);
	if (encoding.width == 2 && length >= 4 && (unit & 0xfc00) == 0xd800) {
		gunichar low = unit_at(encoding, bytes + 2);
		if ((low & 0xfc00) == 0xdc00) {
			*character = 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff);
			return 4;
		}
	}
	if (g_unichar_validate(unit))
		*character = unit;
	return encoding.width;
}

static void append_character(TextReader *reader, gunichar character)
{
	bool completes_crlf = character == '\n' && reader->after_cr;
	/* Files that were joined have a mark at the start of each part. */
	bool is_mark = character == BYTE_ORDER_MARK && !reader->inside_line;

	reader->after_cr = character == '\r';
	if (character == 0 || completes_crlf || is_mark)
		return;
	reader->inside_line = character != '\r' && character != '\n';
	if (character < 0x80)
		g_string_append_c(reader->text, reader->inside_line ? (char)character : '\n');
	else
		g_string_append_unichar(reader->text, character);
}

static bool read_block(TextReader *reader, GError **error)
{
	while (reader->pending < BLOCK_SIZE && !reader->ended) {
		ssize_t count = read(reader->fd, reader->block + reader->pending, BLOCK_SIZE - reader->pending);
		if (count < 0 && errno == EINTR)
			continue;
		if (count < 0)
			return fail_errno(error, "cannot read %s", reader->name);
		reader->ended = count == 0;
		reader->pending += count;
		reader->total += count;
	}
	return reader->total <= reader->limit || fail_over_limit(error, reader->name, reader->limit);
}

/* Appends the ASCII at the start of narrow text in one go, as nearly all of a large log is that. Returns its length. */
static size_t append_ascii(TextReader *reader, const guint8 *bytes, size_t length)
{
	size_t count = 0;

	if (reader->encoding.width != 1 || reader->after_cr)
		return 0;
	while (count < length && bytes[count] > 0 && bytes[count] < 0x80 && bytes[count] != '\r')
		count++;
	if (count > 0) {
		g_string_append_len(reader->text, (const char *)bytes, (gssize)count);
		reader->inside_line = bytes[count - 1] != '\n';
	}
	return count;
}

static size_t append_decoded(TextReader *reader, const guint8 *bytes, size_t length)
{
	gunichar character;
	size_t used = reader->encoding.width == 1 ? decode_narrow(bytes, length, &character)
						  : decode_wide(reader->encoding, bytes, length, &character);

	append_character(reader, character);
	return used;
}

/* Appends one more block to `text`. A character that the block's end may have cut waits for the next one. */
static bool decode_block(TextReader *reader, GError **error)
{
	if (!read_block(reader, error))
		return false;
	if (reader->encoding.width == 0)
		reader->encoding = detect_encoding(reader->block, reader->pending);

	const guint8 *next = reader->block;
	size_t reserve = reader->ended ? 0 : LONGEST_SEQUENCE - 1;
	while (reader->pending > reserve) {
		size_t used =
			append_ascii(reader, next, reader->pending) ?: append_decoded(reader, next, reader->pending);

		next += used;
		reader->pending -= used;
	}
	memmove(reader->block, next, reader->pending);
	return true;
}

static TextReader *reader_open(const char *path, size_t limit, GError **error)
{
	bool is_stdin = g_str_equal(path, "-");
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : bounded_open(path, limit, error);
	const char *name = is_stdin ? "standard input" : path;

	if (fd < 0 && is_stdin)
		fail_errno(error, "cannot read %s", name);
	if (fd < 0)
		return NULL;

	TextReader *reader = g_new0(TextReader, 1);
	reader->name = g_strdup(name);
	reader->fd = fd;
	reader->limit = limit;
	reader->text = g_string_new(NULL);
	reader->line = g_string_new(NULL);
	return reader;
}

TextReader *text_reader_open(const char *path, GError **error)
{
	return reader_open(path, STREAM_LIMIT, error);
}

void text_reader_free(TextReader *reader)
{
	if (!reader)
		return;
	close(reader->fd);
	if (reader->text)
		g_string_free(reader->text, TRUE);
	g_string_free(reader->line, TRUE);
	g_free(reader->name);
	g_free(reader);
}

const char *text_reader_line(TextReader *reader, GError **error)
{
	g_string_truncate(reader->line, 0);
	for (;;) {
		const char *rest = reader->text->str + reader->start;
		size_t length = strcspn(rest, "\n");

		g_string_append_len(reader->line, rest, (gssize)length);
		if (rest[length] == '\n') {
			reader->start += length + 1;
			return reader->line->str;
		}
		g_string_truncate(reader->text, 0);
		reader->start = 0;
		if (reader->ended || reader->line->len >= PIECE_SIZE)
			return reader->line->len > 0 ? reader->line->str : NULL;
		if (!decode_block(reader, error))
			return NULL;
	}
}

char *text_read(const char *path, size_t limit, GError **error)
{
	g_autoptr(TextReader) reader = reader_open(path, limit, error);
	if (!reader)
		return NULL;

	while (!reader->ended)
		if (!decode_block(reader, error))
			return NULL;
	return g_string_free(g_steal_pointer(&reader->text), FALSE);
}

void text_plain_spaces(char *text)
{
	char *end = text;

	for (const char *at = text; *at; at++) {
		bool is_no_break_space = at[0] == '\xc2' && at[1] == '\xa0';

		*end++ = is_no_break_space ? ' ' : *at;
		at += is_no_break_space;
	}
	*end = '\0';
}
