/* Programs from selftests/programs/graph, built in a folder that lasts for one test file. */
#pragma once

#include "graph.h"
#include "unit.h"

#include <string.h>

static char *work_folder;

/* Runs a shell command in that folder and returns what it prints. $PROGRAMS is the folder of the sources. */
static inline char *shell(const char *command)
{
	char *output;
	int status;

	ck_assert(g_spawn_sync(work_folder, (char *[]){ "/bin/sh", "-ec", (char *)command, NULL }, NULL,
			       G_SPAWN_DEFAULT, NULL, NULL, &output, NULL, &status, NULL));
	ck_assert_msg(status == 0, "failed: %s", command);
	return output;
}

static inline void work_folder_make(void)
{
	g_autofree char *tools = g_canonicalize_filename(g_getenv("EBFUZZ_BIN") ?: "build/bin", NULL);
	g_autofree char *path = g_strconcat(tools, ":", g_getenv("PATH"), NULL);
	g_autofree char *programs = g_canonicalize_filename("selftests/programs/graph", NULL);

	work_folder = g_dir_make_tmp("ebfuzz-test-XXXXXX", NULL);
	g_setenv("PATH", path, true);
	g_setenv("PROGRAMS", programs, true);
	g_setenv("XDG_CACHE_HOME", work_folder, true);
	g_unsetenv("SUDO_UID");
}

static inline void work_folder_remove(void)
{
	g_free(shell("rm -r \"$PWD\""));
	g_free(work_folder);
}

static inline Program *built_program(const char *name)
{
	g_autofree char *command = g_strconcat("./", name, NULL);
	g_autoptr(GError) error = NULL;
	Program *program = program_find((char *[]){ command, NULL }, work_folder, NULL, NULL, &error);

	ck_assert_msg(program, "%s", error->message);
	return program;
}

static inline Graph *built_graph(const char *name, bool points_to)
{
	g_autoptr(Program) program = built_program(name);
	g_autoptr(GError) error = NULL;
	Graph *graph = graph_load(program, points_to, &error);

	ck_assert_msg(graph, "%s", error->message);
	return graph;
}

static inline FunctionId function_named(const Graph *graph, const char *name)
{
	for (FunctionId id = 0; id < graph->function_count; id++)
		if (strcmp(graph_string(graph, graph->functions[id].name), name) == 0)
			return id;
	ck_abort_msg("there is no function %s", name);
}
