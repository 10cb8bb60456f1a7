#include "landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#define VERSION_FOR_TRUNCATING 3
#define VERSION_FOR_SOCKETS 9

/* LANDLOCK_ACCESS_FS_RESOLVE_UNIX, which older headers lack. A program's own sockets need no rule. */
#define ACCESS_SOCKETS (1ULL << 16)
#define ACCESS_FILES (LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REFER)

#define ACCESS_TRUNCATING (1ULL << 14)
/* From LANDLOCK_ACCESS_FS_REMOVE_DIR to LANDLOCK_ACCESS_FS_MAKE_SYM. */
#define ACCESS_NAMES (2 * LANDLOCK_ACCESS_FS_MAKE_SYM - LANDLOCK_ACCESS_FS_REMOVE_DIR)
/* Abstract Unix sockets and signals. */
#define SCOPES 3

typedef struct {
	uint64_t files, network, scopes;
} Ruleset;

long landlock_version(void)
{
	return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

/* A folder that is not there takes no writes. */
static bool allow(int ruleset, uint64_t access, const char *folder)
{
	struct landlock_path_beneath_attr rule = { access, open(folder, O_PATH | O_CLOEXEC) };

	return rule.parent_fd < 0 || syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

bool landlock_confine(const Mounts *mounts)
{
	long version = landlock_version();

	if (version < LANDLOCK_FOR_FILES)
		return true;

	struct landlock_ruleset_attr handled = {
		.handled_access_fs = ACCESS_FILES | (version >= VERSION_FOR_SOCKETS ? ACCESS_SOCKETS : 0)
	};
	int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	for (unsigned i = 0; mounts_writable_folder(mounts, i); i++)
		if (!allow(ruleset, ACCESS_FILES, mounts_writable_folder(mounts, i)))
			return false;
	return allow(ruleset, ACCESS_FILES, "/dev") && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}

bool landlock_confine_to(const char *folder)
{
	long version = landlock_version();

	if (version < LANDLOCK_FOR_FILES)
		return true;

	uint64_t writes = ACCESS_FILES | ACCESS_NAMES | (version >= VERSION_FOR_TRUNCATING ? ACCESS_TRUNCATING : 0);
	Ruleset handled = { .files = writes | (version >= VERSION_FOR_SOCKETS ? ACCESS_SOCKETS : 0),
			    .scopes = version >= LANDLOCK_FOR_SIGNALS ? SCOPES : 0 };
	int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	return allow(ruleset, writes, folder) && allow(ruleset, LANDLOCK_ACCESS_FS_WRITE_FILE, "/dev/null") &&
	       syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}

const char *landlock_gap(void)
{
	long version = landlock_version();

	if (version >= VERSION_FOR_SOCKETS)
		return NULL;
	return version >= LANDLOCK_FOR_FILES ? "Unix sockets" : "Unix sockets and FIFOs";
}
