/* The kinds of value that a config holds. Each reader's message leaves the line and the key to its caller. */
#pragma once

#include "errors.h"

/* `folder` is what paths are relative to. `field` has the type named below; a list is appended to. */
typedef bool ValueReader(const char *text, const char *folder, void *field, GError **error);

ValueReader read_switch, read_auto, read_coverage;	/* bool */
ValueReader read_number, read_size, read_memory;	/* uint64_t */
ValueReader read_duration, read_interval, read_timeout; /* double, seconds; "auto" is 0 for the last two */
ValueReader read_executor;				/* ExecutorChoice */
ValueReader read_tracker;				/* TrackerChoice */
ValueReader read_jobs, read_pid;			/* unsigned */
ValueReader read_sandbox;				/* SandboxChoice */
ValueReader read_shard;					/* the whole Config, since it sets two fields */
ValueReader read_address;				/* Address */
ValueReader read_kill;					/* KillChoice */
ValueReader read_uretprobes;				/* UretprobeChoice */
ValueReader read_framing;				/* LengthField */
ValueReader read_separator;				/* Separator */
ValueReader read_text;					/* char * */
ValueReader read_texts, read_names, read_variables;	/* char ** */

/* Each takes `text`, and returns whether there is one. */
bool value_store(char **field, char *text);
bool value_append(char ***list, char *text);

/* Replaces the list by one of these words, which may be NULL for none. */
void value_set_list(char ***list, const char *const *words);

/* Whether it starts as NAME=value does. */
bool value_is_variable(const char *text);
