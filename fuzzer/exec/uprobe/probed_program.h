/* An unmodified program under probes: a service, or a command. */
#pragma once

#include "fuzzer/exec/executor_ops.h"
#include "probes.h"
#include "service.h"

struct ProbedService {
	ProbeSet *probes;
	Service *service;
	bool has_fast_counters;
	double next_full_view; /* by clock_now() */
	double run_time;       /* seconds in all runs so far, by the clock */
};

extern const ExecutorOps probed_command_ops, probed_service_ops;

/* Chooses the launch's executor if the config puts the program under probes, and starts or attaches to a service. */
bool probed_program_attach(Launch *launch, GError **error);

/* Whether the service has ended for good. `probed` may be NULL. */
bool probed_service_is_gone(const ProbedService *probed);
