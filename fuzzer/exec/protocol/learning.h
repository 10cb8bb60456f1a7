/* What a service's seeds tell about its protocol. */
#pragma once

#include "fuzzer/config/config.h"

/* Learns the length field, if the config says `framing = auto`, or has captures among its seeds and says nothing. */
bool framing_learn(Config *config, GError **error);

/*
 * The inputs in a file, as GBytes. For a service, a capture has one for each connection, with its turns kept apart
 * and its copies of the service's answers quoted. Any other file is one.
 */
GPtrArray *inputs_read(const Config *config, const char *path, GError **error);
