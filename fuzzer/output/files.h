/* Files that others read while they are written, and that must outlast a SIGKILL at any moment. */
#pragma once

#include "errors.h"
#include "fuzzer/exec/input.h"

#include "json.h"

/* In each of these `name` is relative to `folder`. */

bool file_make_folder(const char *folder, const char *name, GError **error);

/* Replaces the file whole, by way of `scratch`: a file on the same disk that no other process writes. */
bool file_write(const char *folder, const char *name, Input content, const char *scratch, GError **error);
bool file_write_json(const char *folder, const char *name, const json_t *value, const char *scratch, GError **error);

/* Adds all of the text or, on a full disk, none of it. */
bool file_append(const char *folder, const char *name, const char *text, GError **error);
bool file_exists(const char *folder, const char *name);
void file_remove(const char *folder, const char *name);

/* The names in a folder, sorted and without the hidden ones. Empty if there is no such folder. */
GPtrArray *file_names(const char *folder, const char *name);

typedef int Lock;

/*
 * Locks a file, which it creates, or a folder. Returns -1 if another process still has the lock after `patience`
 * seconds. Where the file system has no locks, nobody has it.
 */
Lock file_lock(const char *folder, const char *name, double patience);
void file_unlock(Lock lock);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Lock, file_unlock, -1)
