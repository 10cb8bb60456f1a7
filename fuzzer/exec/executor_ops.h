/* What each way of running a program provides. executor.c keeps the batch and the channel for all of them. */
#pragma once

#include "executor.h"

/* Each does what executor.h says of the function with its name. */
struct ExecutorOps {
	bool (*open)(Executor *executor, GError **error);
	void (*close)(Executor *executor);
	bool (*start)(Executor *executor, GError **error);
	bool (*run)(Executor *executor, const RunOptions *options, RunResult *result, GError **error);
	bool (*check_input_is_read)(Executor *executor, Input input, const RunOptions *options, GError **error);
	const struct tracker_execution *(*execution)(const Executor *executor);
	struct tracker_tables *(*tables)(const Executor *executor);
	GString *(*output)(const Executor *executor);
	GBytes *(*transcript)(const Executor *executor); /* may be NULL */
	double (*time)(const Executor *executor);
	double (*work)(const Executor *executor);
	ProbeCounts (*probes)(const Executor *executor); /* may be NULL */
	const char *(*name)(const Executor *executor);	 /* NULL if it has modes, which have their own names */
	bool (*is_gone)(const Executor *executor);	 /* may be NULL */
	double tracing_cost;				 /* may be 0 */
};

extern const ExecutorOps fork_server_ops;

struct Executor {
	const ExecutorOps *ops;
	struct ForkServer *server; /* for fork_server_ops */
	struct ProbedRuns *runs;   /* for an unmodified program */
	uint32_t *counter_of;	   /* where no runtime fills in the counters: of each node, 1 + its counter, or 0 */
	const Launch *launch;
	Instrumentation instrumentation;
	Channel *channel;
	int channel_fd;
	/* The batch. The program could overwrite the channel's copy. */
	InputSlice inputs[CHANNEL_MAX_INPUTS];
	unsigned input_count, next_input;
	size_t bytes_used;
};

Executor *executor_new_with(const ExecutorOps *ops, const Launch *launch, GError **error);

/* Clears the channel, and lays it out for the executor's instrumentation. */
void executor_reset_channel(Executor *executor);
