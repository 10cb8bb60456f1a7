/*
 * Whose rights ebfuzz has. It works as the invoking user. The few capabilities that it keeps are in effect only inside
 * a RootRights scope.
 */
#pragma once

#include "errors.h"

#include <linux/capability.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
	uid_t uid;
	gid_t gid;
} User;

typedef uint64_t Capabilities;
#define CAPABILITY(name) ((Capabilities)1 << CAP_##name)

/* Whoever ran sudo, else the current user. */
User user_invoking(void);

/* Who the program under test runs as: `name` if given, else the invoking user, else nobody. Never root. */
bool user_for_program(const char *name, User *user, GError **error);

/*
 * Takes the invoking user's ids, groups and home, and gives up every capability but those of `kept` that it has.
 * Root stays root, with its usual rights over files. Call once, while the process has only one thread.
 */
bool user_assume(Capabilities kept, GError **error);

/* Gives up all that is not in `kept`. Call outside any scope, while the process has only one thread. */
void user_keep_only(Capabilities kept);

/* Whether a RootRights scope would have all of these. */
bool user_holds(Capabilities wanted);

/* Whether the process was started as root, through sudo or not. */
bool user_was_root(void);

/* Changes user and gives up every capability. For a forked child: async-signal-safe, and sets errno on failure. */
bool user_become(User user);

/*
 * Puts the kept capabilities into effect in this thread, until the end of the scope. Scopes may nest. A thread that is
 * started inside one would keep them.
 */
typedef struct {
	bool is_outermost;
} RootRights;

RootRights root_rights(void);
void root_rights_end(RootRights *rights);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RootRights, root_rights_end)

/* The invoking user's cache folder for ebfuzz, with `name` below it, created. NULL if it cannot be. */
char *user_cache_folder(const char *name);
