#include "service.h"

#include "daemon.h"
#include "exchange.h"

#include <errno.h>

/* Seconds, by the clock. A request gets at least this long, as the service shares the machine with its other work. */
#define SHORTEST_TIMEOUT 1.0
#define REPLAY_TIMEOUT 5.0

/* Seconds for the listening process to be gone, if it is the one that crashed. */
#define DYING_TIME 0.2

/* Connections in a row that a service may refuse, ignore or hang on before ebfuzz gives up. */
#define MAX_FAILURES 10

static const RunOptions replay_options = { .timeout = REPLAY_TIMEOUT };

struct Service {
	Daemon daemon;
	const Config *config;
	struct family_shared *shared;
	Transcript *transcript;
	GString *crash; /* the last run's output, if it crashed */
	bool is_used;	/* it has had a request since it started */
	ExchangeOutcome last;
	unsigned failures;
};

Service *service_new(const Launch *launch, Family *family, GError **error)
{
	Service *service = g_new(Service, 1);

	*service = (Service){
		.daemon = { .launch = launch, .family = family },
		.config = launch->config,
		.shared = family_shared(family),
		.transcript = transcript_new(),
		.crash = g_string_new(NULL),
		.is_used = !*launch->config->service.start,
	};
	if (!launch->config->service.address.type)
		fail(error, "[service] has no address; add a line such as 'address = tcp://127.0.0.1:6379'");
	else if (daemon_raise(&service->daemon, error))
		return service;
	else
		g_prefix_error(error, "step 1 of 3, listening: ");
	service_free(service);
	return NULL;
}

static bool is_down(const Service *service)
{
	return !service->daemon.listener || listener_has_ended(service->daemon.listener, 0);
}

void service_free(Service *service)
{
	g_autoptr(GError) error = NULL;

	if (service->daemon.lives && !service->daemon.is_gone && !*service->config->service.start && is_down(service) &&
	    !daemon_raise(&service->daemon, &error))
		note("%s", error->message);
	daemon_release(&service->daemon);
	transcript_free(service->transcript);
	g_string_free(service->crash, TRUE);
	g_free(service);
}

static bool revive(Service *service, GError **error)
{
	transcript_clear(service->transcript);
	service->is_used = false;
	return service->daemon.is_gone || daemon_raise(&service->daemon, error);
}

static GString *written_output(const Service *service)
{
	const struct family_shared *shared = service->shared;
	GString *output = g_string_new_len(shared->output, MIN(shared->request.output_length, sizeof(shared->output)));

	for (char *nul = output->str; (nul = memchr(nul, 0, output->str + output->len - nul));)
		*nul = ' ';
	return output;
}

/* A fault in a process that served another client is not this input's, unless it takes the service down. */
static bool take_crash(Service *service)
{
	struct family_fault *fault = &service->shared->fault;
	bool is_fatal = fault->stage == FAMILY_FAULT_FATAL, is_reported = exchange_saw_report(service->shared);

	if (fault->stage == FAMILY_NO_FAULT && !is_reported)
		return false;

	bool is_in_child =
		is_fatal ? fault->in_worker : service->shared->request.forked || !service->shared->request.ended;
	bool has_ended = listener_has_ended(service->daemon.listener, is_in_child ? 0 : DYING_TIME);
	bool has_crashed = is_reported || (is_fatal && (fault->run || has_ended));
	if (has_crashed) {
		g_autoptr(GString) output =
			is_reported ? written_output(service) : unwinder_report(service->daemon.unwinder, fault);

		g_string_assign(service->crash, output->str);
	}
	if (fault->stage != FAMILY_FAULT_CLAIMED)
		fault->stage = FAMILY_NO_FAULT;
	/* Whatever was sent before, the next run must not find this report again. */
	service->shared->request.output_length = 0;
	return has_crashed;
}

static bool fail_to_serve(const Service *service, int cause, GError **error)
{
	const char *address = service->config->service.address.text;

	if (service->last == EXCHANGE_REFUSED)
		return fail(error, "cannot connect to %s: %s; check the service's limits and the firewall", address,
			    g_strerror(cause));
	return fail(error, "the service %s at %s; check that it answers a client, and restart it if it is stuck",
		    service->last == EXCHANGE_HUNG ? "does not finish its requests" : "does not read what is sent",
		    address);
}

/* One that ebfuzz started is started anew. Of any other, the socket is looked for again. */
static bool note_failure(Service *service, int cause, GError **error)
{
	if (service->last == EXCHANGE_HUNG && service->config->service.kill >= KILL_WORKERS)
		family_end_workers(service->daemon.family);
	if (++service->failures > MAX_FAILURES)
		return fail_to_serve(service, cause, error);
	if (service->last == EXCHANGE_REFUSED || service->daemon.sandbox)
		daemon_release(&service->daemon);
	return true;
}

static bool run_connection(Service *service, Input input, const RunOptions *options, RunOutcome *outcome,
			   GError **error)
{
	Daemon *daemon = &service->daemon;
	const struct tracker_execution *execution = &family_run(daemon->family)->execution;

	family_begin_run(daemon->family, options->ends_lost_runs && config_ends_lost_workers(service->config));
	service->last = exchange(daemon->family, daemon->listener, &service->config->service.framing, input,
				 MAX(options->timeout, SHORTEST_TIMEOUT));

	int cause = errno;
	family_end_run(daemon->family);
	transcript_add(service->transcript, input);
	service->is_used = true;
	if (take_crash(service))
		*outcome = RUN_CRASHED;
	else if (execution->ended_by && execution->signal)
		*outcome = RUN_LOST;
	else
		*outcome = service->last == EXCHANGE_DONE ? RUN_FINISHED : RUN_KILLED;
	if (*outcome == RUN_KILLED)
		return note_failure(service, cause, error);
	service->failures = 0;
	return true;
}

bool service_run(Service *service, Input input, const RunOptions *options, RunOutcome *outcome, GError **error)
{
	Input connection;

	*outcome = RUN_CRASHED;
	g_string_truncate(service->crash, 0);
	/* A timer or another thread may crash after the request is done. The transcript holds the cause. */
	if (service->daemon.listener && take_crash(service))
		return true;
	for (*outcome = RUN_KILLED; *outcome != RUN_CRASHED && connection_next(&input, &connection);) {
		if (is_down(service) && !revive(service, error))
			return false;
		if (service->daemon.is_gone)
			return true;
		if (!run_connection(service, connection, options, outcome, error))
			return false;
	}
	return true;
}

bool service_check(Service *service, Input input, GError **error)
{
	RunOutcome outcome;

	/* So that the first failure is the last. */
	service->failures = MAX_FAILURES;
	if (!service_run(service, input, &replay_options, &outcome, error)) {
		g_prefix_error(error, "step 2 of 3, connecting: ");
		return false;
	}
	return outcome == RUN_CRASHED || service->shared->touched_count ||
	       fail(error,
		    "step 3 of 3, probing: a request hit no probe in %s; if a library or another program serves it, "
		    "name that with [program] library, or attach to its process",
		    service->daemon.launch->argv[0]);
}

GString *service_replay(Service *service, Input input, GError **error)
{
	RunOutcome outcome;

	if (service->is_used && service->daemon.sandbox)
		daemon_release(&service->daemon);

	bool is_fresh = !service->is_used || is_down(service);
	if (!service_run(service, input, &replay_options, &outcome, error))
		return NULL;
	/* Only a crash makes an attached service fresh, and earlier requests may have had a part in this one. */
	if (!is_fresh && is_down(service) && *service->config->service.restart &&
	    !service_run(service, input, &replay_options, &outcome, error))
		return NULL;
	return service_output(service);
}

GString *service_output(const Service *service)
{
	return g_string_new(service->crash->str);
}

Transcript *service_transcript(const Service *service)
{
	return service->transcript;
}

bool service_is_gone(const Service *service)
{
	return service->daemon.is_gone;
}
