#include "subject.h"

static bool start_command(Subject *subject, const Launch *launch, GError **error)
{
	static const Instrumentation nothing;
	struct family_shared *shared = family_shared(subject->probes->family);

	/* A command is all that ebfuzz forks from here on, and its fork server may have to be started anew. */
	shared->adopts = true;
	subject->command = executor_new_with(&fork_server_ops, launch, error);
	return subject->command && executor_start(subject->command, &nothing, error);
}

static void subject_free(Subject *subject)
{
	g_clear_pointer(&subject->service, service_free);
	g_clear_pointer(&subject->command, executor_free);
	probe_set_free(subject->probes);
	g_array_unref(subject->written_counters);
	g_array_unref(subject->recent_times);
	g_free(subject);
}

bool subject_attach(Launch *launch, const Aim *aim, GError **error)
{
	if (!aim->config->program.uses_probes)
		return true;

	bool is_service = config_has_service(aim->config);
	ProbeSet *probes = probe_set_new(aim->graph, aim->targets, is_service, error);
	if (!probes)
		return false;

	Subject *subject = g_new0(Subject, 1);
	subject->probes = probes;
	subject->written_counters = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	subject->recent_times = g_array_new(FALSE, FALSE, sizeof(double));
	launch->ops = &probes_ops;
	launch->subject = subject;
	launch->free_subject = subject_free;
	if (!is_service)
		return start_command(subject, launch, error);
	subject->service = service_new(launch, probes->family, error);
	return subject->service;
}

bool subject_is_gone(const Subject *subject)
{
	return subject && subject->service && service_is_gone(subject->service);
}
