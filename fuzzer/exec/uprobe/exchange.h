/* One connection to a service: sends an input's messages, each once the kernel says that the last is done. */
#pragma once

#include "fuzzer/config/config.h"
#include "fuzzer/exec/input.h"
#include "listener.h"
#include "loader/family_loader.h"

typedef enum {
	EXCHANGE_DONE,
	EXCHANGE_IGNORED, /* the service neither read from the connection nor closed it */
	EXCHANGE_HUNG,	  /* it is still at work */
	EXCHANGE_REFUSED, /* with errno */
} ExchangeOutcome;

/* Call inside a run of the family. `timeout` is in seconds. */
ExchangeOutcome exchange(Family *family, const Listener *listener, const Framing *framing, Input input, double timeout);

/* Whether a sanitizer has begun a report in this run. */
bool exchange_saw_report(const struct family_shared *shared);
