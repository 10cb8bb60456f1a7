#include "probed_program.h"

static void probed_service_free(ProbedService *probed)
{
	g_clear_pointer(&probed->service, service_free);
	probe_set_free(probed->probes);
	g_free(probed);
}

bool probed_program_attach(Launch *launch, GError **error)
{
	if (!config_has_service(launch->config)) {
		launch->ops = launch->config->program.uses_probes ? &probed_command_ops : NULL;
		return true;
	}

	ProbeSet *probes = probe_set_new(launch->graph, launch->targets, true, error);
	if (!probes)
		return false;
	launch->ops = &probed_service_ops;
	launch->probed = g_new0(ProbedService, 1);
	launch->free_probed = probed_service_free;
	launch->probed->probes = probes;
	launch->probed->service = service_new(launch, probes->family, error);
	return launch->probed->service;
}

bool probed_service_is_gone(const ProbedService *probed)
{
	return probed && probed->service && service_is_gone(probed->service);
}
