#include "launch.h"

#include "input_name.h"
#include "shell.h"
#include "static/graph/binary.h"

#include <sys/stat.h>

/* The byte in a harness's DRIVER_SECTION: its main() calls the runtime's ebfuzz_harness_v1. */
#define HANDSHAKE_VERSION 1

static const struct {
	const char *variable;
	uint32_t flag;
} sanitizers[] = {
	{ "ASAN_OPTIONS", GRAPH_ASAN }, { "LSAN_OPTIONS", GRAPH_LSAN },	  { "MSAN_OPTIONS", GRAPH_MSAN },
	{ "TSAN_OPTIONS", GRAPH_TSAN }, { "UBSAN_OPTIONS", GRAPH_UBSAN },
};

/* ebfuzz must be able to read every report, whatever the user's options say. It symbolises them itself. */
#define READABLE_REPORTS "color=never:symbolize=0:strip_path_prefix='':abort_on_error=0:verify_asan_link_order=0"

/* Keeps the program from replacing the sanitizer's handlers with its own. */
#define OWN_HANDLERS "handle_segv=2:handle_sigbus=2:handle_sigfpe=2:handle_sigill=2:handle_abort=2"

/* Costs a file for each report, and works for a program that closes or replaces its standard error. */
#define REPORTS_IN_FILES "log_path=" CHANNEL_FOLDER "/" CHANNEL_REPORT_NAME

/* Moves every block of ASan's heap. */
#define OTHER_LAYOUT "redzone=256"

/* What only makes a report longer, or catches faults that no target names. */
#define CHEAP_RUNS "print_legend=0:detect_odr_violation=0:allocator_release_to_os_interval_ms=-1"

/* A small quarantine keeps a harness's heap in the processor's cache. It is larger if freed blocks matter. */
#define SMALL_QUARANTINE "quarantine_size_mb=1:thread_local_quarantine_size_kb=64"
#define LARGE_QUARANTINE "quarantine_size_mb=4"

/* ASan's own default in MiB, for a fault that is known to be in a freed block, and the most of the memory that it gets.
 */
#define FULL_QUARANTINE 256
#define QUARANTINE_SHARE 8

/* Fuzzing runs a copy of ebfuzz's own, so without this the first replay would be the first to fail. */
static bool check_runnable(const Launch *launch, GError **error)
{
	const char *path = launch->program->executable;
	struct stat file;

	if (config_has_service(launch->config) || stat(path, &file) != 0 || file.st_uid == launch->user.uid ||
	    file.st_mode & (file.st_gid == launch->user.gid ? S_IXGRP : S_IXOTH))
		return true;
	return fail(error, "ebfuzz runs %s as user %u, who may not run it; allow that with 'chmod go+rx'", path,
		    launch->user.uid);
}

static void note_hunted(Launch *launch, const Target *target)
{
	if (target->report) {
		launch->hunted |= 1U << target->report->kind;
		if (target->report->may_hang && !config_has_service(launch->config))
			launch->hunted |= 1U << FAULT_HANG;
		launch->heap_limit = MAX(launch->heap_limit, target->report->numbers.heap_limit);
	}
	for (unsigned i = 0; i < target->findings->len; i++) {
		const Finding *finding = target->findings->pdata[i];

		/* Any fault fits a finding with no kind, also one that ASan looks for only when it is asked to. A leak
		 * check takes milliseconds, too long to add to every run. */
		launch->hunted |= (finding->kinds ?: 1U << FAULT_USE_AFTER_SCOPE) & ~(1U << FAULT_LEAK);
	}
	launch->watches_ubsan |= !target->report || target->report->kind == FAULT_UNDEFINED || !launch->has_shadow;
}

/* Hangs and exhausted memory are seen by the runtime, which a service does not get. */
static bool check_hunted(const Launch *launch, GError **error)
{
	if (!config_has_service(launch->config) || !(launch_hunts(launch, FAULT_HANG) || launch->heap_limit))
		return true;
	return fail(error,
		    "the report is of a hang or of exhausted memory, which ebfuzz cannot confirm in a service; to "
		    "get a request that runs the place, name it with [targets] line");
}

/* Of an attached service, only the program is known. */
static char **command_of(const Plan *plan)
{
	const Config *config = plan->config;

	if (plan->pid)
		return g_strdupv((char *[]){ plan->program->executable, NULL });
	return g_strdupv(*config->service.start ? config->service.start : config->program.command);
}

static bool check_handshake(const Binary *binary, GError **error)
{
	ByteRange driver = binary_section(binary, DRIVER_SECTION);

	return !driver.size || driver.data[0] == HANDSHAKE_VERSION ||
	       fail(error,
		    "%s calls version %u of ebfuzz's runtime, and this ebfuzz has version %u; link it again with the "
		    "ebfuzz-cc of this release",
		    binary->path, driver.data[0], HANDSHAKE_VERSION);
}

static const ElfFunction *find_function(const GArray *functions, const char *name)
{
	for (unsigned i = 0; functions && i < functions->len; i++)
		if (g_str_equal(g_array_index(functions, ElfFunction, i).name, name))
			return &g_array_index(functions, ElfFunction, i);
	return NULL;
}

/* They are not exported, so only the symbol table has them. Without all of them, ASan keeps its own ways. */
static void find_asan_calls(Launch *launch, const Binary *binary)
{
	static const char *const names[ASAN_CALL_COUNT] = {
		[ASAN_MMAP] = "_ZN11__sanitizer13internal_mmapEPvmiiiy",
		[ASAN_MUNMAP] = "_ZN11__sanitizer15internal_munmapEPvm",
		[ASAN_MADVISE] = "_ZN11__sanitizer16internal_madviseEmmi",
	};
	g_autoptr(GArray) functions = binary_functions(binary);
	const ElfFunction *origin = find_function(functions, "__asan_init");
	int64_t distances[ASAN_CALL_COUNT];

	for (unsigned i = 0; i < ASAN_CALL_COUNT; i++) {
		const ElfFunction *call = find_function(functions, names[i]);

		if (!origin || !call || call->size < JUMP_LENGTH)
			return;
		distances[i] = (int64_t)(call->address - origin->address);
	}
	memcpy(launch->asan_calls, distances, sizeof(distances));
}

static bool read_harness(Launch *launch, GError **error)
{
	g_autoptr(Binary) binary = binary_open(launch->program->executable, error);

	if (!binary || !check_handshake(binary, error))
		return false;
	if (launch->config->techniques.block_reuse)
		find_asan_calls(launch, binary);
	return true;
}

Launch *launch_new(const Plan *plan, GError **error)
{
	g_autoptr(Launch) launch = g_new0(Launch, 1);
	uint32_t flags = plan->graph->flags;

	launch->config = plan->config;
	launch->program = plan->program;
	launch->graph = plan->graph;
	launch->targets = plan->targets;
	launch->needs = plan->needs;
	if (!user_for_program(plan->config->program.user, &launch->user, error))
		return NULL;

	if (!check_runnable(launch, error))
		return NULL;

	launch->argv = command_of(plan);
	launch->suffix = input_suffix(launch->argv + 1, plan->config);
	launch->input_name = g_strconcat(strrchr(CHANNEL_INPUT_PATH, '/') + 1, launch->suffix, NULL);
	launch->reads_stdin = !config_has_service(plan->config);
	for (char **word = launch->argv + 1; *word; word++) {
		g_autofree char *plain = *word;

		launch->reads_stdin &= !strstr(plain, "@@");
		*word = word_with_input(plain, CHANNEL_INPUT_PATH, launch->suffix);
	}
	launch->is_harness = flags & GRAPH_HARNESS;
	if (launch->is_harness && !read_harness(launch, error))
		return NULL;
	launch->has_shadow = flags & (GRAPH_ASAN | GRAPH_LSAN | GRAPH_MSAN | GRAPH_TSAN);
	for (unsigned i = 0; i < plan->targets->len; i++)
		note_hunted(launch, plan->targets->pdata[i]);
	launch->sanitizers = flags;
	launch->stops_at_ubsan = launch->watches_ubsan && plan->config->program.uses_probes;
	launch->watches_ubsan &= flags & GRAPH_UBSAN && !launch->stops_at_ubsan;
	launch->heap_limit = MIN(launch->heap_limit, plan->config->program.memory);
	/* Red zones and shadow come on top of the heap, and must not get a run killed before that is full. */
	launch->resident_limit = plan->config->program.memory + 2 * launch->heap_limit;
	return check_hunted(launch, error) ? g_steal_pointer(&launch) : NULL;
}

void launch_free(Launch *launch)
{
	if (launch->probed)
		launch->free_probed(launch->probed);
	g_strfreev(launch->argv);
	g_free(launch->suffix);
	g_free(launch->input_name);
	g_free(launch);
}

static char **with_setting(char **environment, const char *setting)
{
	g_auto(GStrv) parts = g_strsplit(setting, "=", 2);

	return g_environ_setenv(environment, parts[0], parts[1] ? parts[1] : "", TRUE);
}

static char **with_program_settings(char **environment, const Launch *launch)
{
	for (char **setting = launch->config->program.env; *setting; setting++)
		environment = with_setting(environment, *setting);
	for (unsigned i = 0; i < launch->program->environment->len; i++)
		environment = with_setting(environment, launch->program->environment->pdata[i]);
	return environment;
}

/* Later options win: ebfuzz's defaults, the user's, what the targets need, then `last`. */
static char *sanitizer_options(const Launch *launch, size_t sanitizer, const char *users, const char *last)
{
	GString *options = g_string_new("handle_abort=1:handle_sigill=1:handle_sigtrap=1");
	bool hunts_exhaustion = launch_hunts(launch, FAULT_OUT_OF_MEMORY);

	/* Sanitizers in one program share these options, and UBSan's would override what the user gave the other. */
	if (sanitizers[sanitizer].flag == GRAPH_UBSAN && launch->has_shadow)
		g_string_truncate(options, 0);
	else
		g_string_append_printf(options,
				       ":allocator_may_return_null=1:max_allocation_size_mb=%" G_GUINT64_FORMAT,
				       MAX(launch->config->program.memory >> 20, 1));
	if (users && *users)
		g_string_append_printf(options, ":%s", users);
	if (hunts_exhaustion)
		g_string_append(options, ":allocator_may_return_null=0");
	if (sanitizers[sanitizer].flag == GRAPH_UBSAN)
		g_string_append_printf(options, ":print_stacktrace=1:halt_on_error=%d", launch->stops_at_ubsan);
	else
		g_string_append_printf(options, ":halt_on_error=1:detect_leaks=%d", launch_hunts(launch, FAULT_LEAK));
	if (*last)
		g_string_append_printf(options, ":%s", last);
	return g_string_free(g_string_erase(options, 0, options->str[0] == ':'), FALSE);
}

static char **with_sanitizer_options(char **environment, const Launch *launch, const char *last)
{
	for (size_t i = 0; i < G_N_ELEMENTS(sanitizers); i++) {
		const char *variable = sanitizers[i].variable;
		bool is_part_of_asan = sanitizers[i].flag == GRAPH_LSAN && launch->sanitizers & GRAPH_ASAN;

		if (!(launch->sanitizers & sanitizers[i].flag) || is_part_of_asan)
			continue;

		g_autofree char *options = sanitizer_options(launch, i, g_environ_getenv(environment, variable), last);
		environment = g_environ_setenv(environment, variable, options, TRUE);
	}
	return environment;
}

static char *fuzzing_options(const Launch *launch)
{
	/* A debugger shows a use after free as a SEGV or an abort. */
	bool hunts_freed =
		launch->hunted & ~(1U << FAULT_HEAP_OVERFLOW | 1U << FAULT_STACK_BUFFER_OVERFLOW |
				   1U << FAULT_GLOBAL_OVERFLOW | 1U << FAULT_STACK_EXHAUSTION | 1U << FAULT_FPE);
	bool needs_freed = launch_hunts(launch, FAULT_USE_AFTER_FREE) || launch_hunts(launch, FAULT_DOUBLE_FREE);
	g_autofree char *quarantine =
		needs_freed ? g_strdup_printf("quarantine_size_mb=%" G_GUINT64_FORMAT,
					      CLAMP((launch->config->program.memory >> 20) / QUARANTINE_SHARE, 4,
						    FULL_QUARANTINE))
			    : g_strdup(hunts_freed ? LARGE_QUARANTINE : SMALL_QUARANTINE);

	/* LeakSanitizer ignores a block that has no stack. */
	return g_strdup_printf(READABLE_REPORTS ":log_path=stderr:exitcode=%d:" CHEAP_RUNS ":%s%s%s",
			       CHANNEL_SANITIZER_STATUS, quarantine,
			       launch_hunts(launch, FAULT_LEAK) ? "" : ":malloc_context_size=0",
			       launch_hunts(launch, FAULT_USE_AFTER_SCOPE) ? "" : ":detect_stack_use_after_return=0");
}

/* The kernel reads a service's reports as they are written to standard error. */
static char *last_options(const Launch *launch, Purpose purpose)
{
	if (config_has_service(launch->config))
		return g_strdup(READABLE_REPORTS ":log_path=stderr");
	if (purpose == PURPOSE_FUZZ)
		return fuzzing_options(launch);
	return g_strconcat(READABLE_REPORTS ":" REPORTS_IN_FILES, launch->has_other_layout ? ":" OTHER_LAYOUT : "",
			   NULL);
}

char **launch_user_environment(const Launch *launch)
{
	return with_program_settings(g_get_environ(), launch);
}

char **launch_environment(const Launch *launch, Purpose purpose)
{
	g_autofree char *last = last_options(launch, purpose);
	char **environment = with_sanitizer_options(launch_user_environment(launch), launch, last);

	environment = g_environ_setenv(environment, "PWD", launch->config->program.cwd, TRUE);
	environment = g_environ_setenv(environment, "TMPDIR", "/tmp", TRUE);
	if (config_has_service(launch->config))
		return environment;

	g_autofree char *heap_limit = g_strdup_printf("%" G_GUINT64_FORMAT, launch->heap_limit);
	if (launch->heap_limit)
		environment = g_environ_setenv(environment, HEAP_LIMIT_VARIABLE, heap_limit, TRUE);
	if (purpose == PURPOSE_REPLAY && launch_hunts(launch, FAULT_HANG))
		environment = g_environ_setenv(environment, SAMPLING_VARIABLE, "1", TRUE);

	/* Otherwise every run would look up the same symbols again. */
	if (purpose == PURPOSE_FUZZ && !g_environ_getenv(environment, "LD_BIND_LAZY"))
		environment = g_environ_setenv(environment, "LD_BIND_NOW", "1", TRUE);

	g_autofree char *preload =
		g_strjoin(":", CHANNEL_FOLDER "/" RUNTIME_NAME, g_environ_getenv(environment, "LD_PRELOAD"), NULL);
	return g_environ_setenv(environment, "LD_PRELOAD", preload, TRUE);
}

/* The options that make the sanitizer show, by itself, what the runtime or ebfuzz saw in a replay. */
static char *options_to_show(const Launch *launch, const GPtrArray *reports)
{
	const Report *first = reports && reports->len ? reports->pdata[0] : NULL;

	if (first && first->kind == FAULT_UNDEFINED && reports->len == 1)
		return g_strdup("halt_on_error=1");
	if (!first || g_strcmp0(first->format, "ebfuzz") != 0 || first->kind == FAULT_HANG)
		return g_strdup("");
	if (first->kind == FAULT_OUT_OF_MEMORY)
		return g_strdup_printf("hard_rss_limit_mb=%" G_GUINT64_FORMAT, launch->heap_limit >> 20);
	return g_strdup(OWN_HANDLERS);
}

static void append_failing_copy(GString *command, FailedCall call, const char *copy)
{
	g_autofree char *output = g_strconcat("of=", copy, NULL);

	g_string_append(command, "cp");
	shell_append(command, call.module);
	shell_append(command, copy);
	g_string_append(command, " && printf '");
	for (size_t i = 0; i + 1 < sizeof(FAILING_CODE); i++)
		g_string_append_printf(command, "\\%03o", (uint8_t)FAILING_CODE[i]);
	g_string_append_printf(command, "' | dd bs=1 seek=%u conv=notrunc status=none", call.offset);
	shell_append(command, output);
	g_string_append(command, " && ");
}

char *launch_shell_command(const Launch *launch, char *const *words, const char *input_path, const GPtrArray *reports)
{
	g_autofree char *options = options_to_show(launch, reports);
	g_auto(GStrv) settings = with_sanitizer_options(with_program_settings(NULL, launch), launch, options);
	g_autofree char *failing = launch->failed_call.module ? g_strconcat(input_path, ".failing", NULL) : NULL;
	/* A library's copy is preloaded, and so takes the place of the one with its soname. */
	bool fails_in_library = failing && launch->failed_call.is_library;
	GString *command = g_string_new(NULL);

	if (failing)
		append_failing_copy(command, launch->failed_call, failing);
	if (fails_in_library)
		settings = g_environ_setenv(settings, "LD_PRELOAD", failing, TRUE);
	if (*launch->suffix) {
		g_autofree char *copy = g_strconcat(input_path, launch->suffix, NULL);

		g_string_append(command, "cp");
		shell_append(command, input_path);
		shell_append(command, copy);
		g_string_append(command, " && ");
	}
	g_string_append(command, "cd");
	shell_append(command, launch->config->program.cwd);
	g_string_append(command, settings ? " && env" : " &&");
	for (char **setting = settings; setting && *setting; setting++)
		shell_append(command, *setting);
	for (char *const *word = words; *word; word++) {
		g_autofree char *filled = word_with_input(*word, input_path, launch->suffix);

		shell_append(command, word == words && failing && !fails_in_library ? failing : filled);
	}
	if (launch->reads_stdin) {
		g_string_append(command, " <");
		shell_append(command, input_path);
	}
	return g_string_free(command, FALSE);
}
