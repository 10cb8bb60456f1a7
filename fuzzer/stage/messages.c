/* Edits a service's input one message at a time, so that the others stay whole, and changes their order. */
#include "fuzzer/exec/protocol/messages.h"
#include "arrays.h"
#include "fuzzer/mutator/mutate.h"
#include "random_mutant.h"

/* Each message costs a wait for the service. */
#define MOST_MESSAGES 24

/* Bytes that one message may grow by. */
#define GROWTH 128

typedef struct {
	Fuzzer *fuzzer;
	const Framing *framing;
	const GArray *own; /* Input: the test case's messages */
	bool is_marked;
} Editor;

static bool has_framing(const Framing *framing)
{
	return framing->split.length || framing->length.kind;
}

static bool wants(G_GNUC_UNUSED const void *self, const Fuzzer *fuzzer, const Round *round,
		  G_GNUC_UNUSED const void *state)
{
	return fuzzer->config->service.address.type &&
	       (has_framing(&fuzzer->config->service.framing) || messages_are_marked(input_of(round->testcase->input)));
}

static Input foreign_message(const Editor *editor)
{
	g_autoptr(GArray) messages = messages_cut(editor->framing, random_other_input(editor->fuzzer));

	return g_array_index(messages, Input, rng_below(&editor->fuzzer->rng, messages->len));
}

/* Keeps the separator at its end, and its length right. */
static GByteArray *mutated(const Editor *editor, Input message)
{
	const Separator *split = &editor->framing->split;
	size_t kept = message.length >= split->length && memcmp(message.bytes + message.length - split->length,
								split->bytes, split->length) == 0
			      ? split->length
			      : 0;
	GByteArray *bytes = g_byte_array_set_size(g_byte_array_new(), message.length + GROWTH);
	Draft draft = { memcpy(bytes->data, message.bytes, message.length), message.length - kept, bytes->len };
	const LengthField *field = &editor->framing->length;

	mutate(&draft, &(Mutation){ .rng = &editor->fuzzer->rng,
				    .tokens = editor->fuzzer->tokens,
				    .other = foreign_message(editor),
				    .is_text = input_is_text(message) });
	g_byte_array_append(g_byte_array_set_size(bytes, draft.length), split->bytes, kept);
	/* The field is put back first, as the edit may have moved or changed it. */
	size_t end = field->offset + MAX(field->width, 1);
	if (field->kind && end <= MIN(message.length, bytes->len)) {
		memcpy(bytes->data + field->offset, message.bytes + field->offset, end - field->offset);
		message_mend(field, bytes, (int64_t)bytes->len - (int64_t)message.length);
	}
	return bytes;
}

static void reorder(const Editor *editor, GArray *messages)
{
	Rng *rng = &editor->fuzzer->rng;
	unsigned index = rng_below(rng, messages->len);
	Input message = rng_one_in(rng, 2) ? foreign_message(editor) : g_array_index(messages, Input, index);
	bool is_foreign = message.bytes != g_array_index(messages, Input, index).bytes;

	/* Together these delete, move, copy, replace and insert. */
	if (messages->len >= MOST_MESSAGES || (messages->len > 1 && rng_one_in(rng, 2)))
		g_array_remove_index(messages, index);
	if (is_foreign || !rng_one_in(rng, 4))
		g_array_insert_val(messages, rng_below(rng, messages->len + 1), message);
}

static void make_mutant(void *context, G_GNUC_UNUSED size_t number)
{
	const Editor *editor = context;
	Rng *rng = &editor->fuzzer->rng;
	g_autoptr(GArray) messages = g_array_copy((GArray *)editor->own);
	g_autoptr(GByteArray) edited = NULL;
	bool reorders = rng_one_in(rng, 3), is_marked = editor->is_marked;
	size_t size = 0;

	if (reorders)
		reorder(editor, messages);
	if (!reorders || rng_one_in(rng, 2)) {
		Input *chosen = &g_array_index(messages, Input, rng_below(rng, messages->len));

		edited = mutated(editor, *chosen);
		*chosen = (Input){ edited->data, edited->len };
	}
	ARRAY_FOR_EACH(Input, message, messages) {
		size += message->length + strlen(NEXT_MESSAGE);
		is_marked |= editor->framing->length.kind && message_quotes_answers(*message);
	}

	Draft draft = runner_draft(editor->fuzzer->runner, input_of_text(""), MIN(size, editor->fuzzer->max_length));
	for (unsigned i = 0; i < messages->len; i++) {
		draft_append(&draft, input_of_text(is_marked && i > 0 ? NEXT_MESSAGE : ""));
		draft_append(&draft, g_array_index(messages, Input, i));
	}
	runner_submit(editor->fuzzer->runner, &draft);
}

static void run(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const Round *round, G_GNUC_UNUSED void *state)
{
	const Framing *framing = &fuzzer->config->service.framing;
	Input input = input_of(round->testcase->input);
	g_autoptr(GArray) own = messages_cut(framing, input);

	fuzzer_run_series(fuzzer, 0, SIZE_MAX, make_mutant,
			  &(Editor){ fuzzer, framing, own, messages_are_marked(input) });
}

const StageOps stage_messages = { .is_random = true, .share = 1.5, .wants = wants, .run = run };
