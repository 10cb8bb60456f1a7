/* Who programs and analysers run as, and who owns what ebfuzz writes. */
#pragma once

#include "errors.h"

#include <sys/types.h>

typedef struct {
	uid_t uid;
	gid_t gid;
} User;

/* Whoever ran sudo, else the current user. */
User user_invoking(void);

/* Who the program under test runs as: `name` if given, else the invoking user, else nobody. Never root. */
bool user_for_program(const char *name, User *user, GError **error);

/* Gives up root for good. For a forked child: async-signal-safe, and sets errno on failure. */
bool user_become(User user);

/* Makes this thread open and create files with the invoking user's rights, or with root's again. */
void user_file_rights_drop(void);
void user_file_rights_raise(void);

/* Root's file rights, until the end of the scope. Scopes may nest. */
typedef struct {
	bool were_dropped;
} RootRights;

RootRights root_rights(void);
void root_rights_end(RootRights *rights);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RootRights, root_rights_end)

/* The invoking user's cache folder for ebfuzz, with `name` below it, created. NULL if it cannot be. */
char *user_cache_folder(const char *name);
