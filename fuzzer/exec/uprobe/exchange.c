#include "exchange.h"

#include "fuzzer/exec/clock.h"
#include "fuzzer/exec/protocol/messages.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/*
 * Seconds to wait for a service that is asleep with part of a request unread: before it has read any of it, after that,
 * and in the middle of a crash report. A service that goes on to read or close never makes ebfuzz wait these out.
 */
#define FIRST_PATIENCE 1.0
#define LATER_PATIENCE 0.02
#define CRASH_PATIENCE 1.0

/* Seconds for a crash handler, or a sanitizer and its symboliser, to finish. */
#define CRASH_TIMEOUT 10.0

/* Bytes. The most that UDP carries. */
#define LONGEST_DATAGRAM 65507

/* Bytes of an answer that are read at a time, and of all answers that a request can quote. */
#define ANSWER_BYTES 65536

typedef struct {
	Family *family;
	const struct family_shared *shared;
	const Listener *listener;
	int socket;
	bool is_stream;
	uint64_t sent; /* in the unit of family_request.consumed */
	bool has_sent_end, is_closed;
	double deadline;
	GByteArray *answers; /* NULL unless the input quotes them */
} Connection;

bool exchange_saw_report(const struct family_shared *shared)
{
	size_t length = MIN(shared->request.output_length, sizeof(shared->output));
	const char *name = memmem(shared->output, length, "Sanitizer: ", strlen("Sanitizer: "));

	return name || memmem(shared->output, length, ": runtime error: ", strlen(": runtime error: "));
}

/* Answers are always read, so that the service never blocks on a full socket. */
static void drain(Connection *connection)
{
	char answer[ANSWER_BYTES];
	ssize_t length;

	while ((length = recv(connection->socket, answer, sizeof(answer), 0)) > 0 && clock_now() < connection->deadline)
		if (connection->answers)
			g_byte_array_append(connection->answers, (const uint8_t *)answer,
					    MIN((size_t)length, ANSWER_BYTES - connection->answers->len));
	connection->is_closed |= length < 0 ? errno != EAGAIN && errno != EINTR : length == 0 && connection->is_stream;
}

static bool is_crashing(const Connection *connection)
{
	const struct family_shared *shared = connection->shared;

	if (shared->fault.stage == FAMILY_FAULT_CLAIMED || shared->fault.stage == FAMILY_FAULT_CAUGHT)
		return true;
	return shared->request.output_length && !shared->request.ended && exchange_saw_report(shared);
}

/* The order matters: a thread counts as busy before what it reads counts as consumed. */
static bool is_consumed(const Connection *connection)
{
	const struct family_request *request = &connection->shared->request;

	if (connection->has_sent_end)
		return connection->is_closed || __atomic_load_n(&request->saw_end, __ATOMIC_ACQUIRE);
	return connection->is_closed || __atomic_load_n(&request->consumed, __ATOMIC_ACQUIRE) >= connection->sent;
}

static bool is_busy(const struct family_shared *shared)
{
	return __atomic_load_n(&shared->busy[shared->run % FAMILY_RECENT_RUNS], __ATOMIC_ACQUIRE) > 0;
}

/* Returns whether anything happened within `seconds`. */
static bool await(Connection *connection, short events, double seconds)
{
	struct pollfd sources[] = {
		{ connection->listener->process, POLLIN, 0 },
		{ family_bell(connection->family), POLLIN, 0 },
		{ connection->is_closed ? -1 : connection->socket, (short)(events | POLLRDHUP), 0 },
	};
	bool has_happened = family_await(connection->family, sources, G_N_ELEMENTS(sources), seconds);

	drain(connection);
	if (sources[0].revents)
		connection->is_closed = true;
	return has_happened;
}

static ExchangeOutcome await_done(Connection *connection)
{
	const struct family_shared *shared = connection->shared;

	while (shared->fault.stage != FAMILY_FAULT_FATAL || !shared->fault.run) {
		bool was_consumed = is_consumed(connection), was_busy = is_busy(shared),
		     crashes = is_crashing(connection);
		double left = connection->deadline + (crashes ? CRASH_TIMEOUT : 0) - clock_now();
		double patience = crashes ? CRASH_PATIENCE : shared->request.consumed ? LATER_PATIENCE : FIRST_PATIENCE;

		if (was_consumed && !was_busy && !crashes)
			break;
		if (connection->is_closed && listener_has_ended(connection->listener, 0))
			break;
		/* One that keeps waking, and never reads on, is no better than one that keeps running. */
		if (left < (was_busy ? 0 : -patience))
			return EXCHANGE_HUNG;
		if (!await(connection, 0, was_busy ? left : patience) && !was_busy && !is_busy(shared)) {
			bool was_ignored = !shared->request.consumed && !is_consumed(connection);

			connection->is_closed |= !is_consumed(connection) || crashes;
			return was_ignored ? EXCHANGE_IGNORED : EXCHANGE_DONE;
		}
	}
	return EXCHANGE_DONE;
}

static void send_message(Connection *connection, Input message)
{
	size_t left = connection->is_stream ? message.length : MIN(message.length, LONGEST_DATAGRAM);
	const uint8_t *bytes = message.bytes;

	do {
		ssize_t length = send(connection->socket, bytes, left, MSG_NOSIGNAL);

		if (length >= 0) {
			connection->sent += connection->is_stream ? length : 1;
			bytes += length;
			left -= length;
		} else if (errno != EAGAIN || clock_now() > connection->deadline ||
			   !await(connection, POLLOUT, connection->deadline - clock_now())) {
			connection->is_closed = true;
		}
	} while (left && !connection->is_closed);
}

static void send_with_quotes(Connection *connection, Input message)
{
	GByteArray *answers = connection->answers;

	/* A greeting comes unasked, so nothing has waited for it yet. */
	drain(connection);
	for (double end = clock_now() + LATER_PATIENCE;
	     !connection->sent && !answers->len && !connection->is_closed && clock_now() < end;)
		await(connection, POLLIN, end - clock_now());

	g_autoptr(GBytes) filled =
		message_fill_in(message, answers->len ? (Input){ answers->data, answers->len } : input_of_text(""));
	send_message(connection, input_of(filled));
}

static ExchangeOutcome converse(Connection *connection, const Framing *framing, Input input)
{
	g_autoptr(GArray) messages = messages_cut(framing, input);
	ExchangeOutcome outcome = EXCHANGE_DONE;

	for (unsigned i = 0; i < messages->len && outcome == EXCHANGE_DONE && !connection->is_closed; i++) {
		Input message = g_array_index(messages, Input, i);

		(connection->answers && message_quotes_answers(message) ? send_with_quotes : send_message)(connection,
													   message);
		outcome = await_done(connection);
	}
	if (outcome != EXCHANGE_DONE || connection->is_closed || !connection->is_stream)
		return outcome;

	/* Some services act only at the end of the stream, and what any of them frees then belongs to this input. */
	shutdown(connection->socket, SHUT_WR);
	connection->has_sent_end = true;
	return await_done(connection);
}

ExchangeOutcome exchange(Family *family, const Listener *listener, const Framing *framing, Input input, double timeout)
{
	g_autoptr(GByteArray) answers = message_quotes_answers(input) ? g_byte_array_new() : NULL;
	const struct linger reset = { true, 0 };
	Connection connection = {
		.family = family,
		.shared = family_shared(family),
		.listener = listener,
		.socket = listener_connect(listener),
		.is_stream = listener->address.type == SOCK_STREAM,
		.deadline = clock_now() + timeout,
		.answers = answers,
	};
	int cause = 0;

	if (connection.socket < 0)
		return EXCHANGE_REFUSED;
	getsockopt(connection.socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){ sizeof(cause) });

	/* A service that resets a connection at once has still taken it. */
	ExchangeOutcome outcome = cause == ECONNREFUSED ? EXCHANGE_REFUSED : converse(&connection, framing, input);
	/* A reset frees the port at once. */
	setsockopt(connection.socket, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
	close(connection.socket);
	errno = cause;
	return outcome;
}
