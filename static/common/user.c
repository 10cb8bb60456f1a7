#include "user.h"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <unistd.h>

#define NOBODY 65534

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

bool user_become(User user)
{
	if (geteuid() == user.uid)
		return true;
	return setgroups(0, NULL) == 0 && setresgid(user.gid, user.gid, user.gid) == 0 &&
	       setresuid(user.uid, user.uid, user.uid) == 0;
}

void user_file_rights_drop(void)
{
	User user = user_invoking();
	const struct passwd *entry = geteuid() != user.uid ? getpwuid(user.uid) : NULL;

	if (entry)
		initgroups(entry->pw_name, user.gid);
	setfsgid(user.gid);
	setfsuid(user.uid);
}

void user_file_rights_raise(void)
{
	setfsuid(geteuid());
	setfsgid(getegid());
}

RootRights root_rights(void)
{
	RootRights rights = { (uid_t)setfsuid(-1) != geteuid() };

	user_file_rights_raise();
	return rights;
}

void root_rights_end(RootRights *rights)
{
	if (rights->were_dropped)
		user_file_rights_drop();
}

char *user_cache_folder(const char *name)
{
	User user = user_invoking();
	/* sudo sets HOME to root's. */
	const struct passwd *sudoer = user.uid != geteuid() && !g_getenv("XDG_CACHE_HOME") ? getpwuid(user.uid) : NULL;
	g_autofree char *folder = sudoer ? g_build_filename(sudoer->pw_dir, ".cache", "ebfuzz", name, NULL)
					 : g_build_filename(g_get_user_cache_dir(), "ebfuzz", name, NULL);

	return g_mkdir_with_parents(folder, 0700) == 0 ? g_steal_pointer(&folder) : NULL;
}
