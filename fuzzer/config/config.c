#include "config.h"

#include "path.h"
#include "quoting.h"
#include "syntax.h"
#include "text.h"
#include "value.h"

#include <stdlib.h>
#include <string.h>

/* Bytes. More is some other file. */
#define CONFIG_LIMIT (4 << 20)
/* Characters of a mistyped key that are compared with the known ones. */
#define LONGEST_KEY 40

typedef enum {
	KEY_PLAIN,    /* owns no memory */
	KEY_STRING,   /* char * */
	KEY_COMMAND,  /* char **, from one line */
	KEY_LIST,     /* char **, from any number of lines; --set replaces those of the file */
	KEY_ADDITIVE, /* the same, but --set adds to them */
} KeyShape;

typedef struct {
	const char *section, *name;
	KeyShape shape;
	size_t offset; /* in Config */
	ValueReader *read;
	const char *initial; /* the default, as a user would write it, or NULL */
} Key;

#define FIELD(member) offsetof(Config, member)
#define TECHNIQUE(name) "techniques", #name, KEY_PLAIN, FIELD(techniques.name), read_switch, "on"
#define TECHNIQUE_ROW(name) \
	{ "techniques", #name, KEY_PLAIN, FIELD(techniques.is_on[TECHNIQUE_##name]), read_switch, "on" },

static const Key keys[] = {
	{ "program", "command", KEY_COMMAND, FIELD(program.command), read_command, NULL },
	{ "program", "source", KEY_STRING, FIELD(program.source), read_folder, "." },
	{ "program", "timeout", KEY_PLAIN, FIELD(program.timeout), read_timeout, "auto" },
	{ "program", "memory", KEY_PLAIN, FIELD(program.memory), read_memory, "2G" },
	{ "program", "env", KEY_ADDITIVE, FIELD(program.env), read_variables, NULL },
	{ "program", "cwd", KEY_STRING, FIELD(program.cwd), read_folder, "." },
	{ "program", "library", KEY_LIST, FIELD(program.libraries), read_paths, NULL },
	{ "program", "user", KEY_STRING, FIELD(program.user), read_text, NULL },
	{ "program", "coverage", KEY_PLAIN, FIELD(program.uses_probes), read_coverage, "instrumented" },
	{ "program", "uretprobes", KEY_PLAIN, FIELD(program.uretprobes), read_uretprobes, "auto" },
	{ "program", "variants", KEY_PLAIN, FIELD(program.builds_variants), read_auto, "auto" },
	{ "program", "options", KEY_PLAIN, FIELD(program.varies_options), read_auto, "off" },
	{ "program", "fail_allocations", KEY_PLAIN, FIELD(program.fails_allocations), read_auto, "auto" },
	{ "program", "base", KEY_COMMAND, FIELD(program.base), read_command, NULL },
	{ "program", "sandbox", KEY_PLAIN, FIELD(program.sandbox), read_sandbox, "auto" },
	{ "service", "pid", KEY_PLAIN, FIELD(service.pid), read_pid, NULL },
	{ "service", "pidfile", KEY_STRING, FIELD(service.pidfile), read_path, NULL },
	{ "service", "start", KEY_COMMAND, FIELD(service.start), read_command, NULL },
	{ "service", "restart", KEY_COMMAND, FIELD(service.restart), read_command, NULL },
	{ "service", "address", KEY_PLAIN, FIELD(service.address), read_address, NULL },
	{ "service", "split", KEY_PLAIN, FIELD(service.framing.split), read_separator, NULL },
	{ "service", "framing", KEY_PLAIN, FIELD(service.framing.length), read_framing, NULL },
	{ "service", "kill", KEY_PLAIN, FIELD(service.kill), read_kill, "never" },
	{ "targets", "report", KEY_LIST, FIELD(targets.reports), read_inputs, NULL },
	{ "targets", "findings", KEY_LIST, FIELD(targets.findings), read_inputs, NULL },
	{ "targets", "line", KEY_LIST, FIELD(targets.lines), read_texts, NULL },
	{ "targets", "diff", KEY_LIST, FIELD(targets.diffs), read_inputs, NULL },
	{ "targets", "scan", KEY_LIST, FIELD(targets.scan), read_names, NULL },
	{ "targets", "semgrep_rules", KEY_LIST, FIELD(targets.semgrep_rules), read_paths, NULL },
	{ "campaign", "seeds", KEY_LIST, FIELD(campaign.seeds), read_seeds, NULL },
	{ "campaign", "dictionary", KEY_LIST, FIELD(campaign.dictionaries), read_paths, NULL },
	{ "campaign", "output", KEY_STRING, FIELD(campaign.output), read_output, "out" },
	{ "campaign", "time", KEY_PLAIN, FIELD(campaign.time), read_duration, "10m" },
	{ "campaign", "interval", KEY_PLAIN, FIELD(campaign.interval), read_interval, "auto" },
	{ "campaign", "random_seed", KEY_PLAIN, FIELD(campaign.random_seed), read_number, NULL },
	{ "campaign", "max_length", KEY_PLAIN, FIELD(campaign.max_length), read_size, "1M" },
	{ "campaign", "executor", KEY_PLAIN, FIELD(campaign.executor), read_executor, "auto" },
	{ "campaign", "tracker", KEY_PLAIN, FIELD(campaign.tracker), read_tracker, "auto" },
	{ "campaign", "jobs", KEY_PLAIN, FIELD(campaign.jobs), read_jobs, "1" },
	{ "campaign", "shard", KEY_PLAIN, 0, read_shard, "1/1" },
	{ "campaign", "keep_going", KEY_PLAIN, FIELD(campaign.keep_going), read_switch, "off" },
	{ TECHNIQUE(selective_coverage) },
	{ TECHNIQUE(early_termination) },
	{ TECHNIQUE(state_feedback) },
	{ TECHNIQUE(distance_feedback) },
	{ TECHNIQUE(target_scheduling) },
	{ TECHNIQUE(compare_solving) },
	{ TECHNIQUE(points_to) },
	{ TECHNIQUE(condition_weighting) },
	{ TECHNIQUE(dynamic_switching) },
	{ TECHNIQUE(prerequisites) },
	{ TECHNIQUE(deciding_comparison) },
	{ TECHNIQUE(report_numbers) },
	{ TECHNIQUE(shallow_crashes) },
	{ TECHNIQUE(block_reuse) },
	{ TECHNIQUE(read_ahead) },
	TECHNIQUES(TECHNIQUE_ROW)
};

static void *field_of(Config *config, const Key *key)
{
	return (char *)config + key->offset;
}

static bool entry_names(const ConfigEntry *entry, const char *section, const char *name)
{
	return g_str_equal(entry->section, section) && g_str_equal(entry->key, name);
}

static unsigned edit_distance(const char *typed, const char *known)
{
	size_t length = strnlen(typed, LONGEST_KEY);
	unsigned row[LONGEST_KEY + 1];

	for (unsigned i = 0; i <= length; i++)
		row[i] = i;
	for (; *known; known++) {
		unsigned diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			unsigned replaced = diagonal + (typed[i - 1] != *known);

			diagonal = row[i];
			row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

typedef struct {
	const char *section, *name;
	unsigned distance;
} Suggestion;

static void consider(Suggestion *best, const ConfigEntry *entry, const char *section, const char *name)
{
	/* The section only breaks ties. */
	unsigned distance = 2 * edit_distance(entry->key, name) + !g_str_equal(entry->section, section);

	if (distance < best->distance)
		*best = (Suggestion){ section, name, distance };
}

static bool refuse_unknown(const ConfigEntry *entry, GError **error)
{
	Suggestion best = { .distance = G_MAXUINT };

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		consider(&best, entry, keys[i].section, keys[i].name);
	if (!*entry->section)
		return fail(error, "'%s' comes before any section; the nearest key is '%s' in [%s]", entry->key,
			    best.name, best.section);
	return fail(error, "unknown key '%s' in [%s]; the nearest is '%s' in [%s]", entry->key, entry->section,
		    best.name, best.section);
}

typedef struct {
	Config *config;
	const char *folder;
	const ConfigEntry *last[G_N_ELEMENTS(keys)]; /* the entry that last set each key */
} Loader;

static bool set_key(Loader *loader, const Key *key, const ConfigEntry *entry, GError **error)
{
	const ConfigEntry **last = &loader->last[key - keys];
	bool repeats = key->shape == KEY_LIST || key->shape == KEY_ADDITIVE;

	if (*last && !repeats && !entry->from_command_line)
		return fail(error, "'%s' is already set at %s; remove one of the two", key->name, (*last)->origin);
	*last = entry;

	if (!*entry->value)
		return repeats || fail(error, "'%s' has no value; give one, or remove the key", key->name);
	if (key->read(entry->value, loader->folder, field_of(loader->config, key), error))
		return true;
	g_prefix_error(error, "%s: ", key->name);
	return false;
}

static bool is_overridden(const GPtrArray *entries, const ConfigEntry *entry)
{
	for (unsigned i = entries->len; i > 0 && !entry->from_command_line; i--) {
		const ConfigEntry *setting = entries->pdata[i - 1];

		if (!setting->from_command_line)
			break;
		if (entry_names(setting, entry->section, entry->key))
			return true;
	}
	return false;
}

/* A value that --set overrides is not read, so it may name a file that is not there. */
static bool apply_entry(Loader *loader, ConfigEntry *entry, bool overridden, GError **error)
{
	const Key *key = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (entry_names(entry, keys[i].section, keys[i].name))
			key = &keys[i];

	bool is_command = key && key->shape == KEY_COMMAND;
	if (!entry->from_command_line)
		value_cut_comment(entry->value, is_command);
	if (!is_command)
		value_unquote(entry->value);
	if (key)
		return (overridden && key->shape != KEY_ADDITIVE) || set_key(loader, key, entry, error);
	return refuse_unknown(entry, error);
}

static bool apply_defaults(Loader *loader, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		const Key *key = &keys[i];

		if (key->initial && !loader->last[i] &&
		    !key->read(key->initial, loader->folder, field_of(loader->config, key), error)) {
			g_prefix_error(error, "the default for [%s] %s: ", key->section, key->name);
			return false;
		}
	}
	return true;
}

static bool holds_list(const Key *key)
{
	return key->shape != KEY_PLAIN && key->shape != KEY_STRING;
}

static Config *config_new(const char *path)
{
	Config *config = g_new0(Config, 1);

	config->path = g_canonicalize_filename(path, NULL);
	config->campaign.random_seed = g_random_int();
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (holds_list(&keys[i]))
			*(char ***)field_of(config, &keys[i]) = g_new0(char *, 1);
	return config;
}

/* With links resolved, so that ".." means what it does to the kernel. A config from a pipe has no folder. */
static char *folder_of(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	bool is_pipe = g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);

	return realpath(is_pipe ? "." : folder, NULL) ?: g_canonicalize_filename(folder, NULL);
}

/* What no single key can tell: that the config names one thing to fuzz. */
static bool check_program(const Config *config, const char *path, GError **error)
{
	unsigned ways = !!config->service.pid + !!config->service.pidfile + !!config->service.start[0];
	bool describes_service = config->service.address.type || config->service.restart[0] ||
				 config->service.framing.split.length || config->service.framing.length.kind ||
				 config->service.kill;

	if (ways > 1)
		return fail(error, "%s has more than one of pid, pidfile and start in [service]; keep one", path);
	if (ways && config->program.command[0])
		return fail(error, "%s has both a [program] command and a [service]; remove one of the two", path);
	if (!ways && describes_service)
		return fail(error,
			    "%s does not say which process the service is; add pid, pidfile or start to [service]",
			    path);
	if (!ways && !config->program.command[0])
		return fail(error, "%s has no command; under [program], add a line such as 'command = ./parser @@'",
			    path);
	if (config->service.framing.split.length && config->service.framing.length.kind)
		return fail(error, "%s has both split and framing in [service]; keep the one that the protocol uses",
			    path);
	if (ways && config->campaign.executor == EXECUTOR_REWIND)
		return fail(error, "%s has executor = rewind, and a service cannot be rewound; remove the key", path);
	if ((ways || config->program.uses_probes) && config->campaign.tracker == TRACKER_PROCESS)
		return fail(error,
			    "%s has tracker = process, which needs a program built with ebfuzz-cc; remove the key",
			    path);
	return true;
}

static bool check_base(const Config *config, const char *path, GError **error)
{
	char *const *base = config->program.base;

	if (!*base)
		return true;
	if (config->program.uses_probes || config_has_service(config))
		return fail(error, "%s has a base, which needs a command built with ebfuzz-cc; remove the key", path);
	return !base[1] ||
	       g_strv_equal((const char *const *)base + 1, (const char *const *)config->program.command + 1) ||
	       fail(error, "%s gives the base other arguments than the command; name only its program", path);
}

Config *config_parse(const char *text, const char *path, char *const *settings, GError **error)
{
	g_autoptr(GPtrArray) entries = config_entries(text, path, settings, error);
	if (!entries)
		return NULL;

	g_autoptr(Config) config = config_new(path);
	g_autofree char *folder = folder_of(path);
	Loader loader = { .config = config, .folder = folder };
	for (unsigned i = 0; i < entries->len; i++) {
		ConfigEntry *entry = entries->pdata[i];

		if (!apply_entry(&loader, entry, is_overridden(entries, entry), error)) {
			g_prefix_error(error, "%s: ", entry->origin);
			return NULL;
		}
	}
	config->campaign.has_own_max_length = config->campaign.max_length > 0;
	config->program.has_own_memory = config->program.memory > 0;
	if (!apply_defaults(&loader, error) || !check_program(config, path, error) || !check_base(config, path, error))
		return NULL;
	config->program.uses_probes |= config_has_service(config);
	config->program.builds_variants &= !config->program.uses_probes;
	config->techniques.early_termination &= !config_has_service(config) || config_ends_lost_workers(config);
	/* A change may bring about a crash anywhere, and long after its own lines. */
	config->techniques.early_termination &= !*config->program.base;
	config->techniques.selective_coverage &= !*config->program.base;
	config->techniques.is_on[TECHNIQUE_cmplog] &= config->techniques.compare_solving;
	config->techniques.is_on[TECHNIQUE_obstacle_cmplog] &= config->techniques.compare_solving;
	config->techniques.is_on[TECHNIQUE_numeric] &= config->techniques.compare_solving;
	config->techniques.is_on[TECHNIQUE_fault_solving] &= config->techniques.compare_solving;
	config->techniques.is_on[TECHNIQUE_rejoin] &=
		config->techniques.compare_solving && config->techniques.state_feedback;
	config->techniques.is_on[TECHNIQUE_forcing] &=
		config->techniques.compare_solving && config->techniques.state_feedback;
	config->techniques.is_on[TECHNIQUE_early_solving] &=
		config->techniques.is_on[TECHNIQUE_fault_solving] && config->techniques.state_feedback;
	config->techniques.is_on[TECHNIQUE_target_state] &= config->techniques.state_feedback;
	return g_steal_pointer(&config);
}

Config *config_load(const char *path, char *const *settings, GError **error)
{
	if (!g_str_equal(path, "-") && !g_file_test(path, G_FILE_TEST_EXISTS)) {
		fail_errno(error, "cannot find the config %s ('ebfuzz init' writes one)", path);
		return NULL;
	}

	g_autofree char *text = text_read(path, CONFIG_LIMIT, error);
	return text ? config_parse(text, path, settings, error) : NULL;
}

Config *config_copy(const Config *config)
{
	Config *copy = g_memdup2(config, sizeof(*config));

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		void *field = field_of(copy, &keys[i]);

		if (holds_list(&keys[i]))
			*(char ***)field = g_strdupv(*(char ***)field);
		else if (keys[i].shape == KEY_STRING)
			*(char **)field = g_strdup(*(char **)field);
	}
	copy->path = g_strdup(config->path);
	return copy;
}

void config_free(Config *config)
{
	if (!config)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (holds_list(&keys[i]))
			g_strfreev(*(char ***)field_of(config, &keys[i]));
		else if (keys[i].shape == KEY_STRING)
			g_free(*(char **)field_of(config, &keys[i]));
	}
	g_free(config->path);
	g_free(config);
}
