#include "value.h"

#include "config.h"
#include "quoting.h"

#include <string.h>

/* Bytes. Less than this is a figure in megabytes whose unit was left out. */
#define LEAST_MEMORY (1 << 20)
/* Seconds, ten years. Keeps every time within 64 bits of nanoseconds. */
#define LONGEST_DURATION 315360000.0
/* Bytes, a pebibyte: beyond any machine, and exact as a double. */
#define LARGEST_SIZE 0x1p50

/* More than the cores of any one machine. */
#define MOST_JOBS 1024
/* Far more than there are analysers. */
#define MOST_NAMES 100

#define NUMBER "([0-9]+(?:\\.[0-9]+)?|\\.[0-9]+)"

typedef struct {
	const char *names; /* with | between them */
	double factor;
} Unit;

static const Unit time_units[] = {
	{ "ms|msec|milliseconds?", 1e-3 }, { "|s|secs?|seconds?", 1 }, { "m|mins?|minutes?", 60 },
	{ "h|hrs?|hours?", 3600 },	   { "d|days?", 86400 },       { 0 },
};

static const Unit size_units[] = {
	{ "|b|bytes?", 1 },   { "k|ki?b", 0x1p10 }, { "m|mi?b", 0x1p20 },
	{ "g|gi?b", 0x1p30 }, { "t|ti?b", 0x1p40 }, { 0 },
};

static bool is_one_of(const char *text, const char *words)
{
	g_autofree char *pattern = g_strconcat("^(?:", words, ")$", NULL);

	return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

bool read_switch(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	bool on = is_one_of(text, "on|true|yes|1");

	*(bool *)field = on;
	return on || is_one_of(text, "off|false|no|0") || fail(error, "'%s' is neither on nor off", text);
}

bool read_number(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	return g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, field, NULL) ||
	       fail(error, "'%s' is not a whole number from 0 to 2^64-1", text);
}

/* The sum of terms such as "1h 30m", or 0 if the text is anything else. Only a lone term may lack its unit. */
static double sum_of_terms(const char *text, const Unit *units)
{
	if (!is_one_of(text, NUMBER "|(?:" NUMBER " *[a-z]+ *)+"))
		return 0;

	g_autoptr(GRegex) term = g_regex_new(NUMBER " *([A-Za-z]*)", 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	double sum = 0;
	for (g_regex_match(term, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *number = g_match_info_fetch(match, 1), *name = g_match_info_fetch(match, 2);
		const Unit *unit = units;

		while (unit->names && !is_one_of(name, unit->names))
			unit++;
		if (!unit->names)
			return 0;
		sum += g_ascii_strtod(number, NULL) * unit->factor;
	}
	return sum;
}

bool read_size(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	double bytes = sum_of_terms(text, size_units);

	if (bytes < 1 || bytes > LARGEST_SIZE)
		return fail(error, "'%s' is not a size above zero; write it as in 64K, 512M or 1.5G", text);
	*(uint64_t *)field = (uint64_t)bytes;
	return true;
}

bool read_memory(const char *text, const char *folder, void *field, GError **error)
{
	return read_size(text, folder, field, error) &&
	       (*(uint64_t *)field >= LEAST_MEMORY ||
		fail(error, "no program runs in '%s'; give the unit, as in 512M or 2G", text));
}

bool read_duration(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	double seconds = sum_of_terms(text, time_units);

	if (seconds <= 0 || seconds > LONGEST_DURATION)
		return fail(
			error,
			"'%s' is not a time above zero and within ten years; write it as in 200ms, 2.5s, 10m or 1h30m",
			text);
	*(double *)field = seconds;
	return true;
}

bool read_interval(const char *text, const char *folder, void *field, GError **error)
{
	*(double *)field = 0;
	return is_one_of(text, "auto") || read_duration(text, folder, field, error);
}

bool read_timeout(const char *text, const char *folder, void *field, GError **error)
{
	/* AFL's users would mean milliseconds, and libFuzzer's seconds. */
	if (is_one_of(text, NUMBER))
		return fail(error, "'%s' has no unit; write %sms or %ss", text, text, text);
	return read_interval(text, folder, field, error);
}

/* The place of `text` in `names`, which ends in NULL, or -1 with an error. */
static int choose(const char *text, const char *const *names, GError **error)
{
	g_autoptr(GString) listed = g_string_new(names[0]);

	for (int i = 0; names[i]; i++) {
		if (is_one_of(text, names[i]))
			return i;
		if (i)
			g_string_append_printf(listed, "%s%s", names[i + 1] ? ", " : " or ", names[i]);
	}
	fail(error, "'%s' is not %s", text, listed->str);
	return -1;
}

bool read_executor(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	static const char *const names[] = {
		[EXECUTOR_AUTO] = "auto", [EXECUTOR_FORK] = "fork", [EXECUTOR_REWIND] = "rewind", NULL
	};
	int choice = choose(text, names, error);

	*(ExecutorChoice *)field = MAX(choice, 0);
	return choice >= 0;
}

bool read_tracker(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	static const char *const names[] = {
		[TRACKER_AUTO] = "auto", [TRACKER_EBPF] = "ebpf", [TRACKER_PROCESS] = "process", NULL
	};
	int choice = choose(text, names, error);

	*(TrackerChoice *)field = MAX(choice, 0);
	return choice >= 0;
}

bool read_coverage(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	int choice = choose(text, (const char *[]){ "instrumented", "probes", NULL }, error);

	*(bool *)field = choice > 0;
	return choice >= 0;
}

bool read_kill(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	static const char *const names[] = {
		[KILL_NEVER] = "never", [KILL_WORKERS] = "workers", [KILL_LOST] = "lost", NULL
	};
	int choice = choose(text, names, error);

	*(KillChoice *)field = MAX(choice, 0);
	return choice >= 0;
}

bool read_uretprobes(const char *text, const char *folder, void *field, GError **error)
{
	bool is_on = false, is_auto = is_one_of(text, "auto");

	if (!is_auto && !read_switch(text, folder, &is_on, NULL))
		return fail(error, "'%s' is none of auto, on and off", text);
	*(UretprobeChoice *)field = is_auto ? URETPROBES_AUTO : is_on ? URETPROBES_ON : URETPROBES_OFF;
	return true;
}

bool read_framing(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	return length_field_parse(text, field, error);
}

bool read_auto(const char *text, const char *folder, void *field, GError **error)
{
	*(bool *)field = true;
	return is_one_of(text, "auto") || read_switch(text, folder, field, NULL) ||
	       fail(error, "'%s' is neither auto nor off", text);
}

bool read_sandbox(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	static const char *const names[] = {
		[SANDBOX_AUTO] = "auto", [SANDBOX_NAMESPACES] = "namespaces", [SANDBOX_LIGHT] = "light", NULL
	};
	int choice = choose(text, names, error);

	*(SandboxChoice *)field = MAX(choice, 0);
	return choice >= 0;
}

static bool read_count(const char *text, unsigned most, unsigned *field, GError **error)
{
	guint64 count;

	if (!g_ascii_string_to_unsigned(text, 10, 1, most, &count, NULL))
		return fail(error, "'%s' is not a whole number from 1 to %u", text, most);
	*field = count;
	return true;
}

bool read_jobs(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	return read_count(text, MOST_JOBS, field, error);
}

bool read_pid(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	return read_count(text, G_MAXINT, field, error);
}

bool read_shard(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(text, "/", 2);
	Config *config = field;

	return (parts[1] && read_count(g_strstrip(parts[1]), G_MAXINT, &config->campaign.shard_count, NULL) &&
		read_count(g_strstrip(parts[0]), config->campaign.shard_count, &config->campaign.shard, NULL)) ||
	       fail(error, "'%s' is not K/N with K from 1 to N; write it as in 2/4", text);
}

bool read_address(const char *text, const char *folder, void *field, GError **error)
{
	return address_parse(text, folder, field, error);
}

bool read_separator(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	static const char letters[] = "rnt0\\", meanings[] = "\r\n\t\0\\";
	Separator *separator = field;

	for (separator->length = 0; *text; text++) {
		uint8_t byte = *text;

		if (separator->length == SEPARATOR_SIZE)
			return fail(error, "it is longer than %d bytes; give only what ends a message", SEPARATOR_SIZE);
		if (byte == '\\' && text[1] == 'x' && g_ascii_isxdigit(text[2]) && g_ascii_isxdigit(text[3])) {
			byte = g_ascii_xdigit_value(text[2]) << 4 | g_ascii_xdigit_value(text[3]);
			text += 3;
		} else if (byte == '\\') {
			if (!text[1] || !strchr(letters, text[1]))
				return fail(error, "'%.2s' is not an escape; use \\r, \\n, \\t, \\0, \\\\ or \\xNN",
					    text);
			byte = meanings[strchr(letters, *++text) - letters];
		}
		separator->bytes[separator->length++] = byte;
	}
	return true;
}

bool value_store(char **field, char *text)
{
	g_free(*field);
	*field = text;
	return text != NULL;
}

bool value_append(char ***list, char *text)
{
	unsigned length = g_strv_length(*list);

	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = text;
	(*list)[length + 1] = NULL;
	return text != NULL;
}

void value_set_list(char ***list, const char *const *words)
{
	g_auto(GStrv) old = *list;

	*list = words ? g_strdupv((char **)words) : g_new0(char *, 1);
}

bool read_text(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error G_GNUC_UNUSED)
{
	return value_store(field, g_strdup(text));
}

bool read_texts(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error G_GNUC_UNUSED)
{
	return value_append(field, g_strdup(text));
}

bool read_names(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	g_autofree char *lower = g_ascii_strdown(text, -1);
	g_auto(GStrv) names = g_strsplit_set(lower, ",; \t", -1);
	char ***list = field;

	for (char **name = names; *name && g_strv_length(*list) <= MOST_NAMES; name++)
		if (!is_one_of(*name, "|off|no|none") && !g_strv_contains((const char **)*list, *name))
			value_append(list, g_strdup(*name));
	if (g_strv_length(*list) > MOST_NAMES)
		return fail(error, "it has more than the limit of %d names; list only analysers", MOST_NAMES);
	return g_strv_length(*list) < 2 || !g_strv_contains((const char **)*list, "auto") ||
	       fail(error, "write either auto or a list of names, not both");
}

bool value_is_variable(const char *text)
{
	return g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*\\s*=", text, G_REGEX_RAW, 0);
}

bool read_variables(const char *text, const char *folder G_GNUC_UNUSED, void *field, GError **error)
{
	if (!value_is_variable(text))
		return fail(error, "'%s' is not NAME=value", text);

	g_auto(GStrv) parts = g_strsplit(text, "=", 2);
	char ***variables = field;
	value_unquote(g_strstrip(parts[1]));
	*variables = g_environ_setenv(*variables, g_strstrip(parts[0]), parts[1], TRUE);
	return true;
}
