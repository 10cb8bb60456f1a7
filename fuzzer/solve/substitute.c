#include "substitute.h"

#include "predicate.h"

#include <inttypes.h>
#include <stdio.h>

/* A value that stands in more places than this is tried in a random run of them. */
#define MAX_PLACES 12

/* Bytes of an operand that must be found, when it is not found whole. */
#define SHORTEST_PREFIX 2

/* The most bytes that are added to make up a length. */
#define LONGEST_PADDING 8192

/* Bytes that follow a field that is added to the end of an input, for the fields after it. */
#define FIELD_PADDING 32

/* Bytes for any 64-bit number as text. */
#define NUMBER_SIZE 24

typedef struct {
	size_t starts[MAX_PLACES], count;
} Places;

static void search(Places *places, Input input, size_t from, size_t to, Input pattern)
{
	size_t end = MIN(input.length, to + pattern.length - 1);

	while (places->count < MAX_PLACES && from < end) {
		const uint8_t *found = memmem(input.bytes + from, end - from, pattern.bytes, pattern.length);

		if (!found)
			return;
		places->starts[places->count++] = found - input.bytes;
		from = found - input.bytes + 1;
	}
}

static Places find_places(Substitution *substitution, Input pattern)
{
	Input input = substitution->searched;
	size_t middle = rng_below(&substitution->rng, input.length);
	Places places = { .count = 0 };

	search(&places, input, middle, input.length, pattern);
	search(&places, input, 0, middle, pattern);
	return places;
}

/* `with` is followed by zeros up to `length`. */
static void add_padded(Substitution *substitution, Extent extent, Input with, size_t length)
{
	Edit edit = { .extent = extent, .length = length };

	memcpy(edit.bytes, with.bytes, MIN(with.length, sizeof(edit.bytes)));
	g_array_append_val(substitution->edits, edit);
}

static void add_edit(Substitution *substitution, Extent extent, Input with)
{
	add_padded(substitution, extent, with, with.length);
}

/* Whether a field of `narrow` bytes can have been widened to this operand. */
static bool fits(uint64_t value, unsigned width, unsigned narrow)
{
	int64_t whole = sign_extend(value, width);

	return narrow == width || (uint64_t)whole >> 8 * narrow == 0 || sign_extend(value, narrow) == whole;
}

static void substitute_field(Substitution *substitution, Field field, uint64_t seen, unsigned width,
			     const uint64_t *wanted, size_t count)
{
	uint8_t bytes[sizeof(seen)];

	field_set(bytes, field, seen);

	Places places = find_places(substitution, (Input){ bytes, field.width });
	for (size_t i = 0; i < count; i++) {
		field_set(bytes, field, wanted[i]);
		for (size_t j = 0; j < places.count && fits(wanted[i], width, field.width); j++)
			add_edit(substitution, (Extent){ places.starts[j], field.width },
				 (Input){ bytes, field.width });
	}
}

typedef enum {
	NOTATION_DECIMAL,
	NOTATION_HEX,
} Notation;

static Input spell(char text[static NUMBER_SIZE], uint64_t value, unsigned width, Notation notation)
{
	if (notation == NOTATION_HEX)
		snprintf(text, NUMBER_SIZE, "%" PRIx64, value << (64 - 8 * width) >> (64 - 8 * width));
	else
		snprintf(text, NUMBER_SIZE, "%" PRId64, sign_extend(value, width));
	return input_of_text(text);
}

static bool is_whole_number(Input input, Extent extent)
{
	size_t end = extent.start + extent.length;

	return (extent.start == 0 || !g_ascii_isdigit(input.bytes[extent.start - 1])) &&
	       (end == input.length || !g_ascii_isdigit(input.bytes[end]));
}

static void substitute_number(Substitution *substitution, Notation notation, uint64_t seen, unsigned width,
			      const uint64_t *wanted, size_t count)
{
	char text[NUMBER_SIZE];
	Input pattern = spell(text, seen, width, notation);
	Places places = find_places(substitution, pattern);

	for (size_t j = 0; j < places.count; j++) {
		Extent extent = { places.starts[j], pattern.length };

		for (size_t i = 0; i < count && is_whole_number(substitution->searched, extent); i++)
			add_edit(substitution, extent, spell(text, wanted[i], width, notation));
	}
}

void substitute_integer(Substitution *substitution, uint64_t seen, unsigned width, const uint64_t *wanted, size_t count)
{
	static const uint8_t widths[] = { 8, 4, 3, 2, 1 };

	for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
		if (widths[i] > width || !fits(seen, width, widths[i]))
			continue;
		substitute_field(substitution, (Field){ 0, widths[i], false }, seen, width, wanted, count);
		if (widths[i] > 1)
			substitute_field(substitution, (Field){ 0, widths[i], true }, seen, width, wanted, count);
	}
	if (width > 1)
		substitute_number(substitution, NOTATION_DECIMAL, seen, width, wanted, count);
	/* One digit is the same in both, and stands in too many places. */
	if (width > 1 && seen > 9)
		substitute_number(substitution, NOTATION_HEX, seen, width, wanted, count);
}

/* `seen` may be how much of the input was left, or what a failed read left in a field. */
static void substitute_past_end(Substitution *substitution, uint64_t seen, unsigned width, uint64_t wanted)
{
	const Extent end = { substitution->searched.length, 0 };
	uint8_t field[sizeof(wanted)];

	if (seen <= end.start && wanted > seen && wanted - seen < LONGEST_PADDING) {
		add_padded(substitution, end, input_of_text(""), wanted - seen);
		add_padded(substitution, end, input_of_text(""), wanted - seen + 1);
	}
	for (int is_big_endian = 0; is_big_endian <= 1 && !seen && wanted > UINT8_MAX; is_big_endian++) {
		field_set(field, (Field){ 0, width, is_big_endian }, wanted);
		add_padded(substitution, end, (Input){ field, width }, width + FIELD_PADDING);
	}
}

/* A reader at the end of its input gets EOF from getc, or the zero after a string. */
static void substitute_end_mark(Substitution *substitution, uint64_t seen, unsigned width, const uint64_t *wanted,
				size_t count)
{
	const Input input = substitution->searched;
	const bool is_end = seen ? width == sizeof(int) && (int)seen == EOF : !memchr(input.bytes, 0, input.length);

	for (size_t i = 0; i < count && is_end; i++)
		if (wanted[i] <= UINT8_MAX && (seen || g_ascii_isgraph(wanted[i])))
			add_edit(substitution, (Extent){ input.length, 0 }, (Input){ &(uint8_t){ wanted[i] }, 1 });
}

static void substitute_bytes(Substitution *substitution, Input seen, Input wanted)
{
	size_t length = substitution->searched.length;
	Places places = { .count = 0 };

	/* The program may have compared past the end of the input, or of the field that it copied. */
	for (; seen.length && !(places = find_places(substitution, seen)).count; seen.length--)
		if (seen.length <= SHORTEST_PREFIX)
			break;
	if (!places.count)
		add_edit(substitution, (Extent){ length, 0 }, wanted);
	for (size_t i = 0; i < places.count; i++) {
		size_t start = places.starts[i];

		add_edit(substitution, (Extent){ start, seen.length }, wanted);
		add_edit(substitution, (Extent){ start, MIN(wanted.length, length - start) }, wanted);
		add_padded(substitution, (Extent){ start, MIN(wanted.length + 1, length - start) }, wanted,
			   wanted.length + 1);
	}
}

static void substitute_operands(Substitution *substitution, const Hook *hook, const uint64_t operands[2])
{
	unsigned first_edit = substitution->edits->len;

	for (unsigned side = 0; side < (hook->constants.count ? 1 : 2); side++) {
		const uint64_t other = operands[!side], wanted[] = { other, other + 1, other - 1 };

		substitute_integer(substitution, operands[side], hook->width, wanted,
				   hook->width > 1 ? G_N_ELEMENTS(wanted) : 1);
		substitute_end_mark(substitution, operands[side], hook->width, &other, 1);
		if (substitution->may_extend)
			substitute_past_end(substitution, operands[side], hook->width, other);
	}
	/* An operand that is not constant may itself come from coloured bytes. */
	for (unsigned i = first_edit; i < substitution->edits->len; i++)
		g_array_index(substitution->edits, Edit, i).is_for_searched = !hook->constants.count;
}

void substitute(Substitution *substitution, const Compare *compare)
{
	const Hook *hook = &substitution->graph->hooks[compare->hook];
	const Input bytes[] = { { compare->operands[0], compare->lengths[0] },
				{ compare->operands[1], compare->lengths[1] } };

	if (hook->kind == HOOK_BYTES) {
		substitute_bytes(substitution, bytes[0], bytes[1]);
		substitute_bytes(substitution, bytes[1], bytes[0]);
		return;
	}

	const Field field = { 0, hook->width, false };
	const uint64_t operands[] = { field_get(compare->operands[0], field), field_get(compare->operands[1], field) };
	if (hook->kind != HOOK_SWITCH) {
		substitute_operands(substitution, hook, operands);
		return;
	}

	const uint64_t *cases = substitution->graph->constants + hook->constants.first;
	substitute_integer(substitution, operands[0], hook->width, cases, hook->constants.count);
	substitute_end_mark(substitution, operands[0], hook->width, cases, hook->constants.count);
}

bool edit_apply(const Edit *edit, Draft *draft)
{
	if (!draft_resize(draft, edit->extent, edit->length))
		return false;
	memset(draft->bytes + edit->extent.start, 0, edit->length);
	memcpy(draft->bytes + edit->extent.start, edit->bytes, MIN(edit->length, sizeof(edit->bytes)));
	return true;
}
