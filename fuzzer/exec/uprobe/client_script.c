/* A client in one line of Python, which can do what nc cannot: messages, datagrams and several connections. */
#include "arrays.h"
#include "fuzzer/exec/protocol/messages.h"
#include "service.h"

#include <arpa/inet.h>

/* Seconds. With no kernel to tell when a message has been dealt with, the client waits this long. */
#define PAUSE "0.05"

/* As message_fill_in() does it, with the answers so far in `a`. */
#define FILLED_MESSAGE                                                                            \
	"a.extend(s.recv(65536) if select.select([s], [], [], " PAUSE ")[0] else b\"\") or "      \
	"re.sub(rb\"" QUOTE_PATTERN "\", lambda q: bytes(a[int(q[1]):][:int(q[2])] if q[1] else " \
	"re.match(rb\"[\\w" WORD_PUNCTUATION "]*\", a.rpartition(q[3])[2] if q[3] in a else b\"\")[0]), d[i:j])"

/* As a Python literal that a shell's single quotes can hold. */
static char *bytes_literal(const void *data, size_t length)
{
	GString *text = g_string_new("b\"");

	for (const uint8_t *byte = data; length--; byte++)
		g_string_append_printf(
			text, g_ascii_isalnum(*byte) || (*byte && strchr(" -:/._", *byte)) ? "%c" : "\\x%02x", *byte);
	return g_string_free(g_string_append_c(text, '"'), FALSE);
}

static char *address_literal(const Address *address)
{
	bool is_v4 = address->any.sa_family == AF_INET;
	char host[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_UNIX)
		return bytes_literal(address->local.sun_path, address->length - offsetof(struct sockaddr_un, sun_path) -
								      (address->local.sun_path[0] != '\0'));
	inet_ntop(address->any.sa_family, is_v4 ? (const void *)&address->v4.sin_addr : &address->v6.sin6_addr, host,
		  sizeof(host));
	return g_strdup_printf("(\"%s\", %u)", host, ntohs(address->v4.sin_port));
}

/* A list for each connection, with where in the file each of its messages starts and ends. */
static char *places_literal(const Framing *framing, Input input)
{
	GString *text = g_string_new("[");

	for (Input rest = input, connection; connection_next(&rest, &connection);) {
		g_autoptr(GArray) messages = messages_cut(framing, connection);

		g_string_append(text, text->len > 1 ? ", [" : "[");
		ARRAY_FOR_EACH(Input, message, messages)
			g_string_append_printf(text, "%s(%td, %td)", message->bytes > connection.bytes ? ", " : "",
					       message->bytes - input.bytes,
					       message->bytes + message->length - input.bytes);
		g_string_append_c(text, ']');
	}
	return g_string_free(g_string_append_c(text, ']'), FALSE);
}

static char *client_command(const Config *config, Input input, const char *input_path)
{
	static const char *const families[] = { [AF_UNIX] = "UNIX", [AF_INET] = "INET", [AF_INET6] = "INET6" };
	const Address *address = &config->service.address;
	bool is_stream = address->type == SOCK_STREAM, quotes = message_quotes_answers(input);
	g_autofree char *places = places_literal(&config->service.framing, input);
	g_autofree char *where = address_literal(address), *path = g_shell_quote(input_path);

	return g_strdup_printf(
		"python3 -c 'import %ssocket, sys, time; d = open(sys.argv[1], \"rb\").read(); [(s.connect(%s), "
		"[(s.sendall(%s), time.sleep(" PAUSE ")) for i, j in c], s.%s, time.sleep(" PAUSE ")) "
		"for c in %s %sfor s in [socket.socket(socket.AF_%s, socket.SOCK_%s)]]' %s",
		quotes ? "re, select, " : "", where, quotes ? FILLED_MESSAGE : "d[i:j]",
		is_stream ? "shutdown(socket.SHUT_WR)" : "close()", places, quotes ? "for a in [bytearray()] " : "",
		families[address->any.sa_family], is_stream ? "STREAM" : "DGRAM", path);
}

char *service_shell_command(const Launch *launch, Input input, const char *input_path)
{
	g_autofree char *client = client_command(launch->config, input, input_path);

	if (!*launch->config->service.start)
		return g_steal_pointer(&client);

	g_autofree char *server = launch_shell_command(launch, launch->config->service.start, input_path, NULL);
	return g_strdup_printf("%s & sleep 1; %s", server, client);
}
