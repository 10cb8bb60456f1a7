/* Where a binary's separate debug files are looked for. */
#pragma once

#include <elfutils/libdwfl.h>

/* libdw keeps pointers into it. Its owner frees `folders`. */
typedef struct {
	Dwfl_Callbacks callbacks;
	char *folders;
} DebugSearch;

/*
 * By build id and by debug link: beside the binary, and in usr/lib/debug under each folder above it, which finds
 * those of a container or an unpacked package as well as the system's.
 */
void debug_search_init(DebugSearch *search, const char *path);

/* Interned. For a link in /proc/PID, the path that its file has or last had; else the path itself. */
const char *path_as_mapped(const char *path);
