/* Finds the length field by which every sample is a whole number of messages. */
#include "arrays.h"
#include "capture.h"
#include "fuzzer/exec/input_files.h"
#include "learning.h"
#include "messages.h"

/* Bytes before the field, and in a header after it. */
#define LONGEST_OFFSET 16
#define LONGEST_HEADER 32

#define MAX_SAMPLES 256

/* Sizes of messages that must be seen, or any constant byte would do. A header of any size takes one more. */
#define FEWEST_SIZES 2

static bool add_samples(GPtrArray *samples, const Config *config, const char *path, GError **error)
{
	if (!is_capture(path)) {
		GBytes *seed = seed_read(path, error);

		if (seed)
			g_ptr_array_add(samples, seed);
		return seed;
	}

	g_autoptr(GPtrArray) conversations = capture_read(path, &config->service.address, false, error);
	for (unsigned i = 0; conversations && i < conversations->len; i++)
		ARRAY_FOR_EACH(CapturedTurn, turn, ((Conversation *)conversations->pdata[i])->turns)
			if (samples->len < MAX_SAMPLES)
				g_ptr_array_add(samples, g_bytes_new(turn->request->data, turn->request->len));
	return conversations;
}

static bool fits(const LengthField *field, const GPtrArray *samples, unsigned fewest_sizes)
{
	g_autoptr(GArray) sizes = numbers_new();

	for (unsigned i = 0; i < samples->len; i++) {
		for (Input rest = input_of(samples->pdata[i]); rest.length;) {
			size_t size = message_stated_size(field, rest);

			if (!size || !input_skip(&rest, size))
				return false;
			if (sizes->len < fewest_sizes)
				numbers_add(sizes, size);
		}
	}
	return sizes->len == fewest_sizes;
}

/* A length mostly counts what follows it, or itself too, or the whole message. */
static bool fits_with_extra(LengthField *field, const GPtrArray *samples, bool is_usual)
{
	const int usual[] = { 0, -(int)field->width, -(int)(field->offset + field->width) };

	for (int i = 0; i < (is_usual ? (int)G_N_ELEMENTS(usual) : LONGEST_HEADER); i++) {
		field->extra = is_usual ? usual[i] : i + 1;
		if (fits(field, samples, FEWEST_SIZES + !is_usual))
			return true;
	}
	return false;
}

/* The widest first, since the low byte of a small length fits too. */
static bool find_field(const GPtrArray *samples, LengthField *found)
{
	static const LengthField shapes[] = { { LENGTH_BIG_ENDIAN, 0, 4, 0 }, { LENGTH_LITTLE_ENDIAN, 0, 4, 0 },
					      { LENGTH_BIG_ENDIAN, 0, 3, 0 }, { LENGTH_LITTLE_ENDIAN, 0, 3, 0 },
					      { LENGTH_BIG_ENDIAN, 0, 2, 0 }, { LENGTH_LITTLE_ENDIAN, 0, 2, 0 },
					      { LENGTH_BIG_ENDIAN, 0, 1, 0 }, { LENGTH_VARINT, 0, 0, 0 } };

	for (int is_usual = true; is_usual >= false; is_usual--)
		for (size_t shape = 0; shape < G_N_ELEMENTS(shapes); shape++)
			for (*found = shapes[shape]; found->offset <= LONGEST_OFFSET; found->offset++)
				if (fits_with_extra(found, samples, is_usual))
					return true;
	*found = (LengthField){ .kind = LENGTH_UNSET };
	return false;
}

static bool has_binary_sample(const GPtrArray *samples)
{
	for (unsigned i = 0; i < samples->len; i++) {
		Input sample = input_of(samples->pdata[i]);

		for (size_t j = 0; j < sample.length; j++)
			if (!g_ascii_isprint(sample.bytes[j]) && !g_ascii_isspace(sample.bytes[j]))
				return true;
	}
	return false;
}

bool framing_learn(Config *config, GError **error)
{
	Framing *framing = &config->service.framing;
	bool is_asked = framing->length.kind == LENGTH_AUTO;
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	if (!config->service.address.type || framing->split.length || framing->length.kind > LENGTH_AUTO)
		return true;
	for (char **path = config->campaign.seeds; *path; path++)
		if (g_path_is_absolute(*path) && !seeds_list(paths, *path, is_asked ? error : NULL))
			return !is_asked;
	for (unsigned i = 0; i < paths->len && samples->len < MAX_SAMPLES; i++)
		if ((is_asked || is_capture(paths->pdata[i])) && !add_samples(samples, config, paths->pdata[i], error))
			return false;
	framing->length.kind = LENGTH_UNSET;
	if (has_binary_sample(samples) && find_field(samples, &framing->length)) {
		g_autofree char *text = length_field_text(&framing->length);

		note("the seeds' messages carry their length, as with 'framing = %s'", text);
	} else if (is_asked) {
		note("no length field fits all the seeds, so inputs are not cut by one; give seeds with messages of "
		     "several sizes, or write the field in [service] framing");
	}
	return true;
}
