/* Turns a captured conversation into an input that works with a new session. */
#include "arrays.h"
#include "capture.h"
#include "fuzzer/exec/input_files.h"
#include "learning.h"
#include "messages.h"

/* Bytes that a request must share with an answer to be taken for a copy, as a word and as binary. */
#define SHORTEST_WORD 6
#define SHORTEST_COPY 4
#define LONGEST_COPY 1024

/* Bytes of a connection's requests that are searched for copies. */
#define SEARCHED_BYTES 16384

/* Bytes before a word that name it. */
#define LONGEST_LABEL 24

typedef struct {
	Input answers;	 /* before the current turn */
	GByteArray *own; /* what the client has sent that was no copy */
} Copies;

static bool is_text(Input bytes)
{
	return g_utf8_validate_len((const char *)bytes.bytes, bytes.length, NULL);
}

/* An id has a digit or letters of both cases after its first, which a keyword of the protocol has not. */
static bool looks_like_id(Input word)
{
	bool has_upper = false, has_lower = false;

	for (size_t i = 0; i < word.length; i++) {
		if (g_ascii_isdigit(word.bytes[i]))
			return true;
		has_upper |= i > 0 && g_ascii_isupper(word.bytes[i]);
		has_lower |= g_ascii_islower(word.bytes[i]);
	}
	return has_upper && has_lower && !memchr(word.bytes, '-', word.length);
}

static bool has_varied_bytes(Input bytes)
{
	g_autoptr(GArray) values = numbers_new();

	for (size_t i = 0; i < bytes.length && values->len < SHORTEST_COPY; i++)
		if (bytes.bytes[i])
			numbers_add(values, bytes.bytes[i]);
	return values->len >= SHORTEST_COPY - 1;
}

/* By the word and the punctuation before it where that finds it again, since the text before may change in size. */
static char *quote_of(Input answers, Input copy, bool is_word)
{
	const uint8_t *start = copy.bytes;

	for (int in_word = false; in_word <= true; in_word++)
		while (start > answers.bytes && copy.bytes - start < LONGEST_LABEL && g_ascii_isprint(start[-1]) &&
		       start[-1] != '}' && is_word_byte(start[-1]) == in_word)
			start--;

	g_autofree char *by_label = g_strdup_printf(QUOTE_START "after %.*s}}", (int)(copy.bytes - start), start);
	g_autoptr(GBytes) found = message_fill_in(input_of_text(by_label), answers);
	if (is_word && input_equal(input_of(found), copy))
		return g_steal_pointer(&by_label);
	return g_strdup_printf(QUOTE_START "at %td %zu}}", copy.bytes - answers.bytes, copy.length);
}

/* The part of the answers that `rest` starts with, or an empty one. */
static Input find_copy(const Copies *copies, Input rest, bool is_word)
{
	const Input none = { 0 };
	Input start = { rest.bytes, is_word ? 0 : MIN(rest.length, SHORTEST_COPY) };

	while (is_word && start.length < MIN(rest.length, LONGEST_COPY) && is_word_byte(rest.bytes[start.length]))
		start.length++;
	if (is_word ? start.length < SHORTEST_WORD || !looks_like_id(start)
		    : start.length < SHORTEST_COPY || !has_varied_bytes(start))
		return none;

	Input copy = { input_find(copies->answers, start), start.length };
	if (!copy.bytes || input_find((Input){ copies->own->data, copies->own->len }, start))
		return none;

	size_t most = MIN(rest.length, (size_t)(copies->answers.bytes + copies->answers.length - copy.bytes));
	while (!is_word && copy.length < MIN(most, LONGEST_COPY) && copy.bytes[copy.length] == rest.bytes[copy.length])
		copy.length++;
	return copy;
}

static void append_request(GByteArray *seed, Copies *copies, Input request)
{
	bool has_words = is_text(request);

	for (size_t i = 0; i < request.length;) {
		Input rest = { request.bytes + i, request.length - i };
		bool may_start = copies->own->len < SEARCHED_BYTES && !(has_words && i && is_word_byte(rest.bytes[-1]));
		Input copy = may_start ? find_copy(copies, rest, has_words) : (Input){ 0 };
		g_autofree char *quote = copy.length ? quote_of(copies->answers, copy, has_words) : NULL;

		if (quote) {
			g_byte_array_append(seed, (const uint8_t *)quote, strlen(quote));
		} else {
			g_byte_array_append(seed, rest.bytes, 1);
			g_byte_array_append(copies->own, rest.bytes, 1);
		}
		i += MAX(copy.length, 1);
	}
}

/* Marks are needed only where the framing would not keep the turns apart. */
static GBytes *seed_of(const Conversation *conversation, const Framing *framing)
{
	g_autoptr(GByteArray) marked = g_byte_array_new(), plain = g_byte_array_new(), own = g_byte_array_new();
	bool is_framed = framing->split.length || framing->length.kind;

	ARRAY_FOR_EACH(CapturedTurn, turn, conversation->turns) {
		Copies copies = { { conversation->answers->data, MIN(turn->answered, conversation->answers->len) },
				  own };

		if (marked->len)
			g_byte_array_append(marked, (const uint8_t *)NEXT_MESSAGE, strlen(NEXT_MESSAGE));
		append_request(marked, &copies, (Input){ turn->request->data, turn->request->len });
		g_byte_array_append(plain, turn->request->data, turn->request->len);
	}
	if (is_framed && own->len == plain->len)
		return g_byte_array_free_to_bytes(g_steal_pointer(&plain));
	return g_byte_array_free_to_bytes(g_steal_pointer(&marked));
}

GPtrArray *inputs_read(const Config *config, const char *path, GError **error)
{
	g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	if (!config_has_service(config) || !is_capture(path)) {
		g_ptr_array_add(inputs, seed_read(path, error));
		return inputs->pdata[0] ? g_steal_pointer(&inputs) : NULL;
	}

	g_autoptr(GPtrArray) conversations = capture_read(path, &config->service.address, true, error);
	for (unsigned i = 0; conversations && i < conversations->len; i++)
		g_ptr_array_add(inputs, seed_of(conversations->pdata[i], &config->service.framing));
	return conversations ? g_steal_pointer(&inputs) : NULL;
}
