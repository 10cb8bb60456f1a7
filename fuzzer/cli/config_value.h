/* The kinds of value that a config holds. Each reader's message leaves the line and the key to its caller. */
#pragma once

#include "errors.h"

/* `folder` is what paths are relative to. `field` has the type named below; a list is appended to. */
typedef bool ValueReader(const char *text, const char *folder, void *field, GError **error);

ValueReader read_switch, read_coverage, read_kill;	    /* bool */
ValueReader read_number, read_size, read_memory;	    /* uint64_t */
ValueReader read_duration, read_interval, read_timeout;	    /* double, seconds; "auto" is 0 for the last two */
ValueReader read_executor;				    /* ExecutorChoice */
ValueReader read_tracker;				    /* TrackerChoice */
ValueReader read_jobs, read_pid;			    /* unsigned */
ValueReader read_shard;					    /* the whole Config, since it sets two fields */
ValueReader read_address;				    /* Address */
ValueReader read_separator;				    /* Separator */
ValueReader read_text, read_path, read_folder, read_output; /* char * */
ValueReader read_texts, read_paths, read_inputs;	    /* char **; an input may be "-" */
ValueReader read_names, read_variables, read_command;	    /* char ** */

/* Cuts off a comment, in place: from a ';' or '#' that starts a word and is not quoted. */
void value_cut_comment(char *value, bool is_command);

/* Removes a pair of quotes around the whole value, in place. */
void value_unquote(char *value);
