/* Whether this machine can tell a worker which pages to put back. */
#pragma once

#include <stdbool.h>

bool rewinding_is_possible(void);
