#include "command.h"
#include "fuzzer/campaign/campaign.h"
#include "fuzzer/exec/clock.h"

#include <unistd.h>

static volatile sig_atomic_t *stop;

static void on_signal(G_GNUC_UNUSED int number)
{
	*stop = true;
}

/* The first signal lets the campaign save everything; a second one ends ebfuzz at once. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART };

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		sigaction(numbers[i], &action, NULL);
}

Result *run_campaign(Plan *plan, double started, GError **error)
{
	g_autoptr(Job) job = job_start(plan, error);

	if (!job)
		return NULL;
	stop = job_stop_flag(job);
	catch_signals();

	Result *result = campaign_run(plan, job, started, error);
	if (!job_leads(job))
		job_exit(job, *error);
	return result;
}

static int run(const Arguments *arguments, GError **error)
{
	double started = clock_now();
	g_autoptr(Plan) plan = plan_to_run(arguments, error);
	g_autoptr(Result) result = plan ? run_campaign(plan, started, error) : NULL;

	if (!result)
		return STATUS_ERROR;
	if (arguments->json)
		print_json(result_to_json(result));
	else
		result_print(result, plan->config->campaign.output, plan->config->program.source);
	return result_status(result, arguments->check);
}

const Command command_run = {
	.name = "run",
	.operands = "CONFIG",
	.summary = "Fuzz until the targets are triggered or the time is up",
	.example = "sudo ebfuzz run config.ini --set campaign.time=1h",
	.min_operands = 1,
	.max_operands = 1,
	.options = OPTION_JSON | OPTION_SET | OPTION_CHECK,
	.run = run,
};
