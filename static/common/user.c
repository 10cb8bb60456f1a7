#include "user.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534

/* What lets root read and write files that are not its own. */
#define ROOTS_FILE_RIGHTS (CAPABILITY(DAC_OVERRIDE) | CAPABILITY(FOWNER))

/* A copy of the process's credentials, which saves a scope from asking the kernel. */
static struct {
	Capabilities permitted;
	Capabilities standing; /* in effect outside any scope */
	bool was_root;
} process;

static __thread bool is_in_scope;

static bool id_from_environment(const char *name, unsigned *id)
{
	const char *text = g_getenv(name);
	guint64 value;

	if (!text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, &value, NULL))
		return false;
	*id = value;
	return true;
}

User user_invoking(void)
{
	User sudoer;

	if (geteuid() == 0 && id_from_environment("SUDO_UID", &sudoer.uid) &&
	    id_from_environment("SUDO_GID", &sudoer.gid))
		return sudoer;
	return (User){ geteuid(), getegid() };
}

bool user_for_program(const char *name, User *user, GError **error)
{
	if (!name) {
		*user = user_invoking();
		if (user->uid == 0)
			*user = (User){ NOBODY, NOBODY };
		return true;
	}

	const struct passwd *entry = getpwnam(name);
	if (!entry)
		return fail(error, "there is no user '%s'; correct [program] user, or remove it", name);
	if (entry->pw_uid == 0)
		return fail(error, "the program may not run as '%s', who is root; name another [program] user", name);
	*user = (User){ entry->pw_uid, entry->pw_gid };
	return true;
}

static Capabilities permitted_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, halves);
	return (Capabilities)halves[1].permitted << 32 | halves[0].permitted;
}

/* Of this thread. None is inheritable, so none is ambient either. libcap would allocate, which a clone must not. */
static bool set_capabilities(Capabilities permitted, Capabilities effective)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3] = {
		{ .effective = effective, .permitted = permitted },
		{ .effective = effective >> 32, .permitted = permitted >> 32 },
	};

	return syscall(SYS_capset, &header, halves) == 0;
}

/* glibc's wrappers would wait for the threads of the process that this one was cloned from. */
static bool set_ids(User user)
{
	return syscall(SYS_setresgid, user.gid, user.gid, user.gid) == 0 &&
	       syscall(SYS_setresuid, user.uid, user.uid, user.uid) == 0;
}

/* The kernel also makes the process undumpable, so that user's other processes cannot trace it. */
static bool leave_root(User user)
{
	const struct passwd *entry = getpwuid(user.uid);

	if (entry) {
		g_setenv("HOME", entry->pw_dir, TRUE);
		g_setenv("USER", entry->pw_name, TRUE);
		g_setenv("LOGNAME", entry->pw_name, TRUE);
	}
	return (entry ? initgroups(entry->pw_name, user.gid) : setgroups(0, NULL)) == 0 &&
	       prctl(PR_SET_KEEPCAPS, 1) == 0 && set_ids(user) && prctl(PR_SET_KEEPCAPS, 0) == 0;
}

bool user_assume(Capabilities kept, GError **error)
{
	User user = user_invoking();

	process.was_root = geteuid() == 0;
	if (user.uid != geteuid() && !leave_root(user))
		return fail(error,
			    "cannot become user %u, who ran sudo (%s); run ebfuzz without sudo, or unset SUDO_UID",
			    user.uid, g_strerror(errno));
	process.permitted = permitted_capabilities();
	process.standing = user.uid == 0 ? process.permitted & ROOTS_FILE_RIGHTS : 0;
	user_keep_only(kept);
	return true;
}

/* To go on with more rights than was meant would be worse than to stop. */
static void lower_capabilities(void)
{
	if (!set_capabilities(process.permitted, process.standing))
		g_error("cannot give up capabilities: %s", g_strerror(errno));
}

void user_keep_only(Capabilities kept)
{
	if (!process.permitted)
		return;
	process.permitted &= kept | process.standing;
	lower_capabilities();
}

bool user_holds(Capabilities wanted)
{
	return (process.permitted & wanted) == wanted;
}

bool user_was_root(void)
{
	return process.was_root;
}

bool user_become(User user)
{
	Capabilities permitted = permitted_capabilities();

	if (geteuid() != user.uid &&
	    (!set_capabilities(permitted, permitted) || syscall(SYS_setgroups, 0, NULL) != 0 || !set_ids(user)))
		return false;
	return !permitted || set_capabilities(0, 0);
}

RootRights root_rights(void)
{
	if (is_in_scope || process.permitted == process.standing)
		return (RootRights){ false };
	is_in_scope = set_capabilities(process.permitted, process.permitted);
	return (RootRights){ is_in_scope };
}

void root_rights_end(RootRights *rights)
{
	if (!rights->is_outermost)
		return;
	lower_capabilities();
	is_in_scope = rights->is_outermost = false;
}

char *user_cache_folder(const char *name)
{
	g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "ebfuzz", name, NULL);

	return g_mkdir_with_parents(folder, 0700) == 0 ? g_steal_pointer(&folder) : NULL;
}
