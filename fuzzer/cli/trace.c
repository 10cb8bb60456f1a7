/* ebfuzz trace: watches a running service. It sends nothing and signals nothing. */
#include "command.h"
#include "fuzzer/exec/clock.h"
#include "fuzzer/exec/uprobe/probes.h"
#include "fuzzer/exec/uprobe/unwind.h"
#include "terminal.h"
#include "trace_view.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* What the probes may add to the service's time, as a share of it. */
#define PROBE_OVERHEAD 0.02

/* Milliseconds between looks at the counts. */
#define LOOK_INTERVAL 250

typedef struct {
	const Plan *plan;
	bool is_json;
	Tracking *tracking;
	ProbeSet *probes;
	Unwinder *unwinder;
	Symbolizer *symbolizer;
	int process;
	json_t *crashes;
	unsigned depths[TRACKER_STATES]; /* as last told */
} TraceSession;

static void trace_clear(TraceSession *trace)
{
	g_clear_pointer(&trace->probes, probe_set_free);
	g_clear_pointer(&trace->tracking, tracking_free);
	g_clear_pointer(&trace->unwinder, unwinder_free);
	symbolizer_free(trace->symbolizer);
	json_decref(trace->crashes);
	if (trace->process >= 0)
		close(trace->process);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TraceSession, trace_clear)

static Tracking *track_built(const Plan *plan)
{
	g_autoptr(GPtrArray) built = g_ptr_array_new();

	for (unsigned i = 0; i < plan->targets->len; i++)
		if (target_sites(plan->targets->pdata[i]))
			g_ptr_array_add(built, plan->targets->pdata[i]);

	Tracking *tracking = tracking_new(plan->graph, built, NULL, NULL);
	if (tracking->target_count < plan->targets->len)
		note("watching %u of %u targets; the rest are not in this build, or past the limit of %d",
		     tracking->target_count, plan->targets->len, TRACKER_TARGETS);
	return tracking;
}

static bool attach(TraceSession *trace, GError **error)
{
	const Plan *plan = trace->plan;

	if (!plan->pid)
		return fail(error, "trace watches a service that is running; give its pid or pidfile in [service]");
	trace->tracking = track_built(plan);
	trace->process = pidfd_open(plan->pid, 0);
	trace->probes = probe_set_new(plan->graph, plan->targets, false, error);
	if (!trace->probes || !family_enrol(trace->probes->family, plan->pid, error))
		return false;
	trace->unwinder = unwinder_new(plan->pid);
	for (unsigned i = 0; i < plan->program->modules->len; i++)
		if (!symbolizer_add_file(trace->symbolizer, plan->program->modules->pdata[i], error))
			return false;
	probe_set_track(trace->probes, trace->tracking, plan->config->program.uretprobes == URETPROBES_ON);
	family_begin_run(trace->probes->family, false);
	if (!probe_set_arm(trace->probes, ARMED_FAST, error))
		return false;
	note("watching process %d and its children; Ctrl-C ends that, and leaves them running", plan->pid);
	return true;
}

static json_t *matched_ids(const TraceSession *trace, const GString *output)
{
	g_autoptr(Report) report = report_from_output(output->str, output->len);
	json_t *ids = json_array();

	if (report)
		report_symbolize(report, trace->symbolizer);
	for (unsigned i = 0; report && i < trace->tracking->target_count; i++)
		if (target_match(trace->tracking->targets[i].target, report) == MATCH_FULL)
			json_array_append_new(ids, json_string(trace->tracking->targets[i].target->id));
	return ids;
}

static void tell_crash(TraceSession *trace)
{
	struct family_fault *fault = &family_shared(trace->probes->family)->fault;

	if (fault->stage != FAMILY_FAULT_FATAL)
		return;

	g_autoptr(GString) output = unwinder_report(trace->unwinder, fault);
	g_autofree char *named = output_symbolize(output->str, output->len, trace->symbolizer),
			*text = printable(named);
	json_t *matches = matched_ids(trace, output), *id;
	size_t i;

	json_array_append_new(trace->crashes,
			      json_pack("{si ss so}", "signal", fault->signal, "report", text, "matches", matches));
	fault->stage = FAMILY_NO_FAULT;
	note("a process of the service has crashed");
	json_array_foreach(matches, i, id)
		note("the crash matches %s", json_string_value(id));
	if (!trace->is_json)
		fputs(text, stdout);
	fflush(stdout);
}

/* A descriptor that is readable once the user asks ebfuzz to stop. */
static int catch_stop_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool watch(TraceSession *trace, int stop, GError **error)
{
	Family *family = trace->probes->family;
	struct pollfd sources[] = { { trace->process, POLLIN, 0 },
				    { stop, POLLIN, 0 },
				    { family_bell(family), POLLIN, 0 } };
	double deadline = clock_now() + trace->plan->config->campaign.time;

	while (!sources[0].revents && !sources[1].revents && clock_now() < deadline) {
		double since = clock_now();

		poll(sources, G_N_ELEMENTS(sources), LOOK_INTERVAL);
		family_silence(family);
		tell_crash(trace);
		trace_view_show(trace->probes, trace->tracking, trace->depths);
		probe_set_retire(trace->probes, MAX(clock_now() - since, LOOK_INTERVAL / 1000.0), PROBE_OVERHEAD);
		if (!probe_set_arm(trace->probes, ARMED_FAST, error))
			return false;
	}
	if (terminal_is_live())
		fputs(TERMINAL_ERASE, stderr);
	if (sources[0].revents)
		note("process %d has ended", trace->plan->pid);
	if (family_shared(family)->missed_faults)
		note("%u more faults came while another was being read", family_shared(family)->missed_faults);
	return true;
}

static int run(const Arguments *arguments, GError **error)
{
	g_autoptr(Plan) plan = plan_to_run(arguments, error);
	g_auto(TraceSession) trace = { .plan = plan,
				       .is_json = arguments->json,
				       .symbolizer = symbolizer_new(),
				       .process = -1,
				       .crashes = json_array() };
	int stop = catch_stop_signals();

	if (!plan || !attach(&trace, error) || !watch(&trace, stop, error))
		return STATUS_ERROR;
	if (arguments->json) {
		print_json(json_pack("{si so sO}", "pid", plan->pid, "targets",
				     trace_view_json(trace.probes, trace.tracking), "crashes", trace.crashes));
	} else {
		g_autofree char *table = trace_view_text(trace.probes, trace.tracking);

		fputs(table, stdout);
	}
	return STATUS_OK;
}

const Command command_trace = {
	.name = "trace",
	.operands = "CONFIG",
	.summary = "Watch a running service approach the targets; sends nothing, kills nothing",
	.example = "sudo ebfuzz trace config.ini --set campaign.time=1h",
	.min_operands = 1,
	.max_operands = 1,
	.options = OPTION_JSON | OPTION_SET,
	.run = run,
};
