/* The syntax of C++ names, for the readers of frames. */
#pragma once

/* The name demangled, or a copy of it. */
char *name_demangle(const char *name);

/* From an opening (, [, { or < to just past its partner, or to the end of the text. */
const char *name_skip_group(const char *at);
