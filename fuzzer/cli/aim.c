#include "aim.h"

#include "activity.h"
#include "analysers.h"
#include "fuzzer/exec/privileges.h"
#include "fuzzer/service/daemon.h"
#include "machine.h"

/* Notes about doubtful frames, at most. `ebfuzz plan` has them all. */
#define MAX_NOTES 5

static bool add_reports(Aim *aim, const char *path, GError **error)
{
	g_autoptr(GPtrArray) reports = reports_read_for(path, aim->graph, error);
	g_autoptr(GError) first = NULL;

	if (!reports)
		return false;

	/* A log may hold reports from other programs too. One that fits is enough. */
	unsigned count = reports->len, added = 0;
	for (unsigned i = 0; i < count; i++) {
		g_autoptr(GError) failure = NULL;

		if (targets_add_report(aim->targets, aim->graph, g_ptr_array_steal_index(reports, 0), &failure))
			added++;
		else if (count > 1)
			note("%s: leaving out report %u of %u: %s", path, i + 1, count, failure->message);
		if (!first)
			first = g_steal_pointer(&failure);
	}
	return added || fail(error, "%s: %s", path, first->message);
}

static bool run_analysers(Aim *aim, GError **error)
{
	const Config *config = aim->config;
	G_GNUC_UNUSED g_autoptr(Activity) activity = activity_new("running the analysers");
	g_autoptr(GPtrArray) commands = program_compile_commands(aim->program, error);
	AnalyserRequest request = { .names = config->targets.scan,
				    .source = config->program.source,
				    .semgrep_rules = config->targets.semgrep_rules,
				    .commands = commands };

	return commands && analysers_run(aim->findings, &request, error);
}

static bool read_findings(Aim *aim, GError **error)
{
	const struct {
		char **values;
		bool (*read)(Findings *findings, const char *value, GError **error);
	} keys[] = {
		{ aim->config->targets.findings, findings_read },
		{ aim->config->targets.lines, findings_add_line },
		{ aim->config->targets.diffs, findings_read_diff },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		for (char **value = keys[i].values; *value; value++)
			if (!keys[i].read(aim->findings, *value, error))
				return false;
	return true;
}

/* An ambiguous frame, or a site that is not where it was said to be, changes what counts as the bug. */
static bool is_doubtful(const Target *target, const TargetFrame *frame, bool site)
{
	if (!frame->reason)
		return false;
	if (strstr(frame->reason, "ambiguous:"))
		return true;
	if (!target->report && ((const Finding *)target->findings->pdata[0])->source != FINDING_LINE)
		return false;
	return site && frame->resolution != FRAME_EXACT;
}

static void note_doubts(const GPtrArray *targets)
{
	unsigned count = 0;

	for (unsigned i = 0; i < targets->len; i++) {
		const Target *target = targets->pdata[i];
		const GArray *frames = target_last_state(target)->frames;

		for (unsigned j = frames->len; j-- > 0;) {
			const TargetFrame *frame = &g_array_index(frames, TargetFrame, j);

			if (is_doubtful(target, frame, j + 1 == frames->len) && count++ < MAX_NOTES)
				note("%s: frame %s: %s", target->id,
				     frame->reported.function ?: frame->function ?: frame->reported.file ?: "?",
				     frame->reason);
		}
	}
	if (count > MAX_NOTES)
		note("%u more frames are in doubt; 'ebfuzz plan' shows them all", count - MAX_NOTES);
}

static Program *find_program(Aim *aim, GError **error)
{
	const Config *config = aim->config;
	char **command = config->service.start[0] ? config->service.start : config->program.command;

	if (!daemon_configured_pid(config, &aim->pid, error))
		return NULL;
	if (aim->pid)
		return program_from_process(aim->pid, config->program.libraries, error);
	return (config->program.uses_probes ? program_from_command : program_find)(
		command, config->program.cwd, config->program.env, config->program.libraries, error);
}

Aim *aim_new(Config *config, GError **error)
{
	g_autoptr(Aim) aim = g_new(Aim, 1);

	*aim = (Aim){ .config = config, .findings = findings_new(), .targets = targets_new() };
	aim->program = find_program(aim, error);
	privileges_program_found();
	if (!aim->program || !read_findings(aim, error))
		return NULL;

	Activity *activity = activity_new("building the program's graph");
	aim->graph = config->program.uses_probes ? graph_from_machine_code(aim->program, error)
						 : graph_load(aim->program, config->techniques.points_to, error);
	activity_free(activity);
	if (!aim->graph)
		return NULL;
	for (char **path = config->targets.reports; *path; path++)
		if (!add_reports(aim, *path, error))
			return NULL;
	if (*config->targets.scan && !run_analysers(aim, error))
		return NULL;
	if (!targets_add_findings(aim->targets, aim->graph, aim->findings, error))
		return NULL;
	note_doubts(aim->targets);
	return g_steal_pointer(&aim);
}

void aim_free(Aim *aim)
{
	g_ptr_array_unref(aim->targets);
	findings_free(aim->findings);
	g_clear_pointer(&aim->graph, graph_free);
	g_clear_pointer(&aim->program, program_free);
	config_free(aim->config);
	g_free(aim);
}
