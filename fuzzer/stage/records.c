/* Inserts, deletes, copies, swaps, splices and resizes whole records, and keeps the lengths around them right. */
#include "arrays.h"
#include "fuzzer/structure/tags.h"
#include "random_mutant.h"

#define MAX_SEQUENCES 3

/* Mutants of one test case. */
#define MUTANTS 50000

/* Bytes that one edit may put in. */
#define LONGEST_PIECE 4096

/* Bytes of a new record's body, and bytes by which a body grows. */
#define LONGEST_NEW_BODY 256

/* Records after which each tag is tried before any other edit is. */
#define SWEPT_RECORDS 8

/* Bytes before the first record in which their count is looked for. */
#define COUNT_REACH 8

typedef struct {
	RecordLayout layout;
	GArray *tags;
} Sequence;

typedef struct {
	unsigned known_lengths; /* how many the test case had when the sequences were found */
	Sequence sequences[MAX_SEQUENCES];
	unsigned count;
	unsigned mutants;
} Structure;

/* One edit in the making: `piece` takes the place of `place`. */
typedef struct {
	Fuzzer *fuzzer;
	Input input;
	const Sequence *sequence;
	Records records;
	Extent place;
	Draft piece;
	int added_records;
	unsigned turn; /* of the sequence */
} RecordEdit;

static void clear_state(void *state)
{
	Structure *structure = state;

	while (structure->count)
		g_array_unref(structure->sequences[--structure->count].tags);
}

static bool is_in_sequence(const Structure *structure, Input input, const Length *length)
{
	for (unsigned i = 0; i < structure->count; i++) {
		const RecordLayout *layout = &structure->sequences[i].layout;
		Records records = records_walk(layout, input);

		for (unsigned j = 0; j < records.count; j++)
			if (length->field.start == records.starts[j] + layout->length.start)
				return true;
	}
	return false;
}

static void find_sequences(Structure *structure, Fuzzer *fuzzer, const Testcase *testcase)
{
	const Input input = input_of(testcase->input);
	const GArray *log = NULL;

	clear_state(structure);
	structure->known_lengths = testcase->lengths->len;
	structure->mutants = 0;
	ARRAY_FOR_EACH(Length, length, testcase->lengths) {
		Sequence sequence;

		if (structure->count == MAX_SEQUENCES || is_in_sequence(structure, input, length) ||
		    !records_find_layout(testcase->lengths, length, input, &sequence.layout))
			continue;
		log = log
			      ?: tracer_log_compares(fuzzer->tracer, input, (Span){ 0, fuzzer->graph->hook_count },
						     &fuzzer->runner->error);
		sequence.tags = tags_learn(&sequence.layout, input, fuzzer->graph, log);
		structure->sequences[structure->count++] = sequence;
	}
}

static Extent any_record(RecordEdit *edit)
{
	return record_at(&edit->records, rng_below(&edit->fuzzer->rng, edit->records.count));
}

static Extent any_boundary(RecordEdit *edit)
{
	return (Extent){ edit->records.starts[rng_below(&edit->fuzzer->rng, edit->records.count + 1)], 0 };
}

static void fill(Rng *rng, uint8_t *bytes, size_t length)
{
	static const uint8_t masks[] = { 0, 1, 0x0f, 0xff, 0xff };
	const uint8_t mask = RNG_PICK(rng, masks);

	for (size_t i = 0; i < length; i++)
		bytes[i] = rng_next(rng) & mask;
}

static bool delete_record(RecordEdit *edit)
{
	edit->place = any_record(edit);
	edit->added_records = -1;
	return true;
}

static bool copy_record(RecordEdit *edit)
{
	edit->place = any_boundary(edit);
	edit->added_records = 1;
	return draft_append(&edit->piece, input_part(edit->input, any_record(edit)));
}

static bool swap_records(RecordEdit *edit)
{
	Extent first = any_record(edit), second = any_record(edit);
	size_t between = first.start + first.length;

	if (first.start >= second.start)
		return false;
	edit->place = (Extent){ first.start, second.start + second.length - first.start };
	return draft_append(&edit->piece, input_part(edit->input, second)) &&
	       draft_append(&edit->piece, input_part(edit->input, (Extent){ between, second.start - between })) &&
	       draft_append(&edit->piece, input_part(edit->input, first));
}

static bool splice_record(RecordEdit *edit)
{
	Rng *rng = &edit->fuzzer->rng;
	Input other = random_other_input(edit->fuzzer);
	Records records = records_walk(&edit->sequence->layout, other);

	edit->added_records = rng_one_in(rng, 2);
	edit->place = edit->added_records ? any_boundary(edit) : any_record(edit);
	return records.count &&
	       draft_append(&edit->piece, input_part(other, record_at(&records, rng_below(rng, records.count))));
}

/* Gives the record in `piece` a body of another size. What follows the body is random, for a checksum to be found. */
static bool set_body(RecordEdit *edit, size_t body)
{
	const RecordLayout *layout = &edit->sequence->layout;
	const size_t header = record_header_size(layout), trailer = layout->bias - MIN(layout->bias, header);
	const size_t value = header + body + trailer - layout->bias;
	const size_t kept = MIN(edit->piece.length - MIN(edit->piece.length - header, trailer), header + body);
	const size_t size = value + layout->bias + (value & layout->padding);

	if (size > edit->piece.capacity)
		return false;
	edit->piece.length = size;
	fill(&edit->fuzzer->rng, edit->piece.bytes + kept, size - kept);
	for (size_t i = size - trailer; i < size; i++)
		edit->piece.bytes[i] = rng_next(&edit->fuzzer->rng);
	field_set(edit->piece.bytes, layout->length, value);
	return true;
}

static bool resize_record(RecordEdit *edit)
{
	edit->place = any_record(edit);
	return draft_append(&edit->piece, input_part(edit->input, edit->place)) &&
	       set_body(edit, rng_size(&edit->fuzzer->rng, edit->place.length + LONGEST_NEW_BODY) - 1);
}

/* The first mutants of a sequence have each tag at each boundary. */
static bool is_sweeping(const RecordEdit *edit)
{
	return edit->turn < edit->sequence->tags->len * (MIN(edit->records.count, SWEPT_RECORDS) + 1);
}

static bool new_record(RecordEdit *edit)
{
	const RecordLayout *layout = &edit->sequence->layout;
	const GArray *tags = edit->sequence->tags;
	Rng *rng = &edit->fuzzer->rng;

	edit->place = any_boundary(edit);
	edit->added_records = 1;
	if (!tags->len || !draft_append(&edit->piece, (Input){ edit->input.bytes + any_record(edit).start,
							       record_header_size(layout) }))
		return false;
	if (is_sweeping(edit))
		edit->place.start = edit->records.starts[edit->turn / tags->len];
	field_set(
		edit->piece.bytes, layout->tag,
		g_array_index(tags, uint64_t, is_sweeping(edit) ? edit->turn % tags->len : rng_below(rng, tags->len)));
	return set_body(edit, rng_size(rng, rng_one_in(rng, 4) ? LONGEST_NEW_BODY : 16) - rng_one_in(rng, 16));
}

/* A count before the records is only a guess, so it is left alone half of the time. */
static void follow_count(const RecordEdit *edit, Draft *draft)
{
	const size_t start = edit->records.starts[0];

	if (!edit->added_records || rng_one_in(&edit->fuzzer->rng, 2))
		return;
	for (size_t at = start; at-- > start - MIN(start, COUNT_REACH);) {
		if (edit->input.bytes[at] == edit->records.count) {
			draft->bytes[at] += edit->added_records;
			return;
		}
	}
}

/* Returns false if no edit was drawn, or one that does not suit the sequence. */
static bool edit_records(RecordEdit *edit, const GArray *lengths, Draft *draft)
{
	static bool (*const edits[])(RecordEdit *edit) = { delete_record, copy_record,	 swap_records,	splice_record,
							   splice_record, resize_record, resize_record, new_record,
							   new_record,	  new_record,	 new_record };

	Rng *rng = &edit->fuzzer->rng;

	edit->records = records_walk(&edit->sequence->layout, edit->input);
	if (!edit->records.count || (!is_sweeping(edit) && rng_one_in(rng, 4)) ||
	    !(is_sweeping(edit) ? new_record : RNG_PICK(rng, edits))(edit) ||
	    !draft_replace(draft, edit->place, draft_input(&edit->piece)))
		return false;

	/* The lengths inside the sequence measure single records, and those are right as they are. */
	ARRAY_FOR_EACH(Length, length, lengths)
		if (length->field.start < edit->records.starts[0] ||
		    length->field.start >= edit->records.starts[edit->records.count])
			length_follow(length, edit->input,
				      (Change){ edit->place.start, edit->place.length, edit->piece.length }, draft);
	follow_count(edit, draft);
	return true;
}

/* Grows or shrinks what one length measures. This needs no sequence. */
static void resize_measured(Fuzzer *fuzzer, const GArray *lengths, Input input, Draft *draft)
{
	Rng *rng = &fuzzer->rng;
	const Length *length = &g_array_index(lengths, Length, rng_below(rng, lengths->len));
	const size_t end = length_end(length, input), size = end - length->anchor;
	const size_t start = end - (rng_one_in(rng, 4) ? 0 : rng_below(rng, size + 1));
	Change change = { start, 0, rng_size(rng, rng_one_in(rng, 4) ? LONGEST_PIECE : LONGEST_NEW_BODY) };

	if (start < end && rng_one_in(rng, 2))
		change = (Change){ start, rng_size(rng, end - start), 0 };
	if (!draft_resize(draft, (Extent){ start, change.removed }, change.added))
		return;
	fill(rng, draft->bytes + start, change.added);
	if (start && rng_one_in(rng, 2))
		memset(draft->bytes + start, input.bytes[start - 1], change.added);
	lengths_follow(lengths, input, change, draft);
}

static bool wants(G_GNUC_UNUSED const void *self, G_GNUC_UNUSED const Fuzzer *fuzzer, const Round *round,
		  const void *state)
{
	return round->testcase->lengths && ((const Structure *)state)->mutants < MUTANTS;
}

static void run(G_GNUC_UNUSED void *self, Fuzzer *fuzzer, const Round *round, void *state)
{
	Structure *structure = state;
	const GArray *lengths = round->testcase->lengths;
	const Input input = input_of(round->testcase->input);
	uint8_t piece[LONGEST_PIECE];

	if (structure->known_lengths != lengths->len)
		find_sequences(structure, fuzzer, round->testcase);
	for (; fuzzer_has_budget(fuzzer); structure->mutants++) {
		Draft draft =
			runner_draft(fuzzer->runner, input, MIN(input.length + LONGEST_PIECE, fuzzer->max_length));
		RecordEdit edit = { .fuzzer = fuzzer,
				    .input = input,
				    .sequence = &structure->sequences[structure->mutants % MAX(structure->count, 1)],
				    .turn = structure->mutants / MAX(structure->count, 1),
				    .piece = { piece, 0, sizeof(piece) } };

		if (!structure->count || !edit_records(&edit, lengths, &draft))
			resize_measured(fuzzer, lengths, input, &draft);
		fuzzer_repair_after(fuzzer, round, TECHNIQUE_compression, &draft);
		runner_submit(fuzzer->runner, &draft);
	}
}

const StageOps stage_records = {
	.common = { .starts_late = true },
	.state_size = sizeof(Structure),
	.clear_state = clear_state,
	.is_random = true,
	.share = 0.2,
	.wants = wants,
	.run = run,
};
