#include "privileges.h"

#include "channel.h"
#include "light.h"
#include "loader/loader.h"
#include "namespaces.h"
#include "user.h"

#include <unistd.h>

/*
 * Namespaces and mounts, which every replay needs anew, and their loopback. An overlay copies files up with the rights
 * of whoever mounted it. CAP_SYS_ADMIN also stands for CAP_BPF.
 */
#define FOR_SANDBOXES                                                                                    \
	(CAPABILITY(SYS_ADMIN) | CAPABILITY(NET_ADMIN) | CAPABILITY(DAC_OVERRIDE) | CAPABILITY(FOWNER) | \
	 CAPABILITY(CHOWN) | CAPABILITY(PERFMON))

/* To start a program as a user other than ebfuzz's, and to end it. */
#define FOR_ANOTHER_USER (CAPABILITY(SETUID) | CAPABILITY(SETGID) | CAPABILITY(KILL))

/* To find a service's sockets and files, and to end its workers. */
#define FOR_SERVICES (CAPABILITY(SYS_PTRACE) | CAPABILITY(KILL))

/* For /proc/PID/root and map_files. The last is for a container that has it and not CAP_CHECKPOINT_RESTORE. */
#define FOR_READING_A_PROCESS \
	(CAPABILITY(SYS_PTRACE) | CAPABILITY(DAC_READ_SEARCH) | CAPABILITY(CHECKPOINT_RESTORE) | CAPABILITY(SYS_ADMIN))

/* The process's, as its capabilities are. */
static struct {
	Needs needs;
	int namespace_failure; /* an errno */
} process;

bool privileges_limit(Needs needs, GError **error)
{
	const Capabilities for_commands = FOR_SANDBOXES | FOR_ANOTHER_USER;
	const Capabilities kept[] = {
		[NEEDS_NOTHING] = 0,
		[NEEDS_TO_READ_A_PROCESS] = FOR_READING_A_PROCESS,
		/* Root maps its ids into a user namespace with CAP_SETFCAP. */
		[NEEDS_TO_TRY_THE_KERNEL] = for_commands | CAPABILITY(SETFCAP),
		[NEEDS_SANDBOXES] = for_commands | FOR_SERVICES,
	};

	process.needs = needs;
	/* While still root: whoever owns a user namespace has every right over the users in it. */
	if (needs == NEEDS_SANDBOXES)
		process.namespace_failure = namespaces_obtain();
	return user_assume(kept[needs], error);
}

void privileges_program_found(void)
{
	if (process.needs == NEEDS_TO_READ_A_PROCESS)
		user_keep_only(0);
}

const char *privileges_remedy(void)
{
	return user_was_root() ? "in a container, start it with --privileged" : "run ebfuzz with sudo";
}

static bool keep_what_is_needed(const Config *config, GError **error)
{
	User user;

	if (!user_for_program(config->program.user, &user, error))
		return false;
	user_keep_only(FOR_SANDBOXES | (user.uid != geteuid() ? FOR_ANOTHER_USER : 0) |
		       (config->program.uses_probes ? FOR_SERVICES : 0));
	return true;
}

/* An older verifier may take an empty program and refuse the tracker. */
static bool tracker_loads(void)
{
	g_autoptr(Loader) loader = loader_new(NULL);

	return loader;
}

static bool settle_tracker(Config *config, GError **error)
{
	const char *obstacle = loader_obstacle();
	bool lacks_rights = g_strcmp0(obstacle, LOADER_NOT_ALLOWED) == 0;

	if (obstacle && (config->campaign.tracker == TRACKER_EBPF || config->program.uses_probes))
		return fail(error, "%s; %s%s", lacks_rights ? "no permission for BPF" : obstacle,
			    lacks_rights ? privileges_remedy() : "mount /sys or see 'ebfuzz doctor'",
			    config->program.uses_probes ? "" : ", or set [campaign] tracker = auto");
	config->campaign.may_host_tracker = config->campaign.tracker != TRACKER_EBPF && !config->program.uses_probes;
	if (config->campaign.tracker != TRACKER_AUTO)
		return true;
	if (!obstacle && !tracker_loads())
		obstacle = "the kernel refuses the tracker's BPF programs";
	config->campaign.tracker = obstacle ? TRACKER_PROCESS : TRACKER_EBPF;
	if (obstacle)
		note("%s, so the tracker runs inside the program", obstacle);
	return true;
}

static bool settle_sandbox(Config *config, GError **error)
{
	SandboxChoice choice = config->program.sandbox;

	if (process.namespace_failure && (choice == SANDBOX_NAMESPACES || config->program.uses_probes))
		return fail(error,
			    "no permission for the sandbox's namespaces, not even in a user namespace "
			    "(%s); " NAMESPACES_REMEDY "%s",
			    g_strerror(process.namespace_failure),
			    config->program.uses_probes ? "" : "; or set [program] sandbox = auto");
	if (choice == SANDBOX_LIGHT && config->program.uses_probes)
		return fail(error, "probes need the sandbox's namespaces; remove [program] sandbox");
	if (choice == SANDBOX_AUTO)
		config->program.sandbox = process.namespace_failure ? SANDBOX_LIGHT : SANDBOX_NAMESPACES;
	if (config->program.sandbox == SANDBOX_LIGHT)
		note("%sthe light sandbox is used, which does not contain %s",
		     choice == SANDBOX_AUTO ? "no namespaces can be made, so " : "", light_gaps());
	if (config->program.sandbox == SANDBOX_LIGHT && *config->program.libraries)
		note("in the light sandbox, a plug-in gives feedback only if the program loads it by its name and not "
		     "by a path");
	return true;
}

bool privileges_settle(Config *config, GError **error)
{
	if (sysconf(_SC_OPEN_MAX) < FD_LIMIT)
		return fail(error,
			    "ebfuzz needs %d descriptors and may open %ld; raise the hard limit, as with ulimit -Hn",
			    FD_LIMIT, sysconf(_SC_OPEN_MAX));
	return settle_tracker(config, error) && settle_sandbox(config, error) && keep_what_is_needed(config, error);
}
