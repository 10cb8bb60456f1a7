/* Runs inputs against a service, and says how each one ended. */
#pragma once

#include "fuzzer/exec/executor.h"
#include "loader/family_loader.h"
#include "transcript.h"

typedef struct Service Service;

/* Starts the service or attaches to it, and fails unless it listens on the configured address. */
Service *service_new(const Launch *launch, Family *family, GError **error);
/* Leaves an attached service running, if it can be restarted. */
void service_free(Service *service);

/* One run of the family. A service that has ended is first brought back; one that is gone gives RUN_KILLED. */
bool service_run(Service *service, Input input, const RunOptions *options, RunOutcome *outcome, GError **error);

/* Fails, and names the step, unless the service takes a connection, reads from it and hits a probe. */
bool service_check(Service *service, Input input, GError **error);

/* Runs an input on a service that is as fresh as can be had. Returns its output, which is empty if it is gone. */
GString *service_replay(Service *service, Input input, GError **error);

/* What the last run wrote to standard error, with the report of its crash. */
GString *service_output(const Service *service);

Transcript *service_transcript(const Service *service);
bool service_is_gone(const Service *service);

/* A shell command that starts the service if ebfuzz does, and sends it this input from its file as a run does. */
char *service_shell_command(const Launch *launch, Input input, const char *input_path);
