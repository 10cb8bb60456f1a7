# For tests of services. Each test gets a network namespace, held by a process that sleeps in it.
export SERVICE=$PROGRAMS/service

open_network() {
	unshare --net sh -c 'ip link set lo up && touch network && exec sleep 600' 3>&- &
	NETWORK=$!
	disown
	until [ -e network ]; do sleep 0.01; done
}

inside() {
	nsenter --net --target "$NETWORK" "$@"
}

# Only what this test started is in its namespace, a service that ebfuzz restarted included.
close_network() {
	local own process
	own=$(readlink "/proc/$NETWORK/ns/net") && [ "$own" != "$(readlink /proc/self/ns/net)" ] || return 0
	for process in $(find /proc/[0-9]*/ns/net -maxdepth 0 -lname "${own//[/\\[}" 2>/dev/null | cut -d/ -f3); do
		kill -KILL "$process" 2>/dev/null || true
	done
}

# serve COMMAND...: starts a service, sets PID, and returns once it has a socket.
serve() {
	nsenter --net --target "$NETWORK" "$@" >>service.log 2>&1 3>&- &
	PID=$!
	disown
	for _ in {1..200}; do
		inside ss -Hlnptux 2>/dev/null | grep -q "pid=$PID," && return
		sleep 0.01
	done
	return 1
}

# ask PORT TEXT [TIMES]: prints the last answer. TEXT may have escapes.
ask() {
	inside python3 -c '
import socket, sys
client = socket.create_connection(("127.0.0.1", int(sys.argv[1])), 5)
for _ in range(int(sys.argv[3])):
    client.sendall(sys.argv[2].encode().decode("unicode_escape").encode("latin-1"))
    answer = client.recv(999)
print(answer.decode().strip())' "$1" "$2" "${3:-1}"
}

# Fails unless each executable mapping of a file in the process holds that file's bytes.
code_is_untouched() {
	python3 -c '
import sys
for row in map(str.split, open(f"/proc/{sys.argv[1]}/maps")):
    if "x" in row[1] and row[5:] and row[5].startswith("/"):
        start, end = (int(limit, 16) for limit in row[0].split("-"))
        mapped = f"/proc/{sys.argv[1]}/map_files/{start:x}-{end:x}"
        with open(f"/proc/{sys.argv[1]}/mem", "rb") as memory, open(mapped, "rb") as file:
            memory.seek(start)
            file.seek(int(row[2], 16))
            code = file.read(end - start)
            if memory.read(len(code)) != code:
                sys.exit(f"{row[5]} differs")' "$1"
}

# await TEXT FILE
await() {
	eventually grep -q "$1" "$2" || { cat "$2" && false; }
}

# capture FILE PORT MESSAGE...: records one session.
capture() {
	nsenter --net --target "$NETWORK" tcpdump -Z root -i lo --immediate-mode -U -w "$1" 2>tcpdump.log 3>&- &
	local recorder=$!
	await listening tcpdump.log
	inside python3 "$SERVICE/talk.py" "${@:2}"
	sleep 0.1
	kill "$recorder"
	wait "$recorder"
}

watch() {
	nsenter --net --target "$NETWORK" ebfuzz trace config.ini --json >trace.json 2>trace.log 3>&- &
	WATCHER=$!
	await watching trace.log
}

stop_watching() {
	kill -INT "$WATCHER"
	wait "$WATCHER"
}
