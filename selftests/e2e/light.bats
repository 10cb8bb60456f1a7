#!/usr/bin/env bats
# The light sandbox, under a default container's restrictions. Each test has a pid namespace of its own.
load common
load campaign

setup() {
	need_root
	folder=$(mktemp -d) && cd "$folder" && chmod 777 . && mkdir -m 777 temporary
	cp "$(command -v ebfuzz)" .
	cc "$PROGRAMS/mishaps/no_namespaces.c" -o no_namespaces
}

teardown() {
	rm -rf "${folder:-}"
}

# contained USER SCRIPT
contained() {
	XDG_CACHE_HOME=$PWD/cache$1 TMPDIR=$PWD/temporary unshare --pid --fork --mount-proc \
		setpriv --reuid "$1" --regid "$1" --clear-groups --bounding-set=-bpf,-sys_admin,-perfmon \
		./no_namespaces bash -e -c "$2"
}

rowdy() {
	build run/rowdy.c -w -fsanitize=address
	configure "./program @@ $PWD/victim" "line = rowdy.c:$(line_of run/rowdy.c abort)"
	echo setting | tee setting >victim
	chmod 666 setting victim
	mkdir seeds && printf k >seeds/1 && printf K >seeds/2 && printf a >seeds/3
	echo 'seeds = seeds' >>config.ini
}

@test "a program that forks, writes and kills harms nothing and leaves nothing, for root and for another user" {
	rowdy
	for user in 0 65534; do
		rm -rf out
		contained $user 'sleep 100 & ./ebfuzz run config.ini 2>out.log; kill -0 $!; [ "$(pgrep -c -x "program|ebfuzz|0")" = 0 ]'
		grep 'the light sandbox is used, which does not contain' out.log && rm out.log
		expect out/result.json '.targets[0].verdict' reproduced
		[ "$(cat setting victim | paste -sd' ')" = 'setting setting' ]
		[ ! -e output ]
		[ -z "$(ls temporary)" ]
	done
}

@test "SIGKILL leaves no process behind, and at most the folder of a replay that had yet to start" {
	rowdy
	contained 65534 './ebfuzz run config.ini --set campaign.keep_going=on &
		until [ -e out/reproducers/*.txt ]; do sleep 0.1; done
		kill -KILL $!
		for _ in {1..100}; do [ -z "$(pgrep -r R,S,D -x "program|ebfuzz|0|rm")" ] && exit; sleep 0.1; done; false'
	[ "$(find temporary -name work | wc -l)" -le 1 ]
}

@test "a command is rewound with no privilege, and its library gives feedback" {
	ebfuzz-cc -w -O1 -fsanitize=address -shared -fPIC -Wl,-soname,librows.so "$PROGRAMS/settle/rows.c" -DLIMIT=1 \
		-Dmain=start -o librows.so
	echo 'int start(void); int main(void) { return start(); }' >main.c
	ebfuzz-cc -fsanitize=address main.c -L. -lrows -Wl,--disable-new-dtags,-rpath,"$PWD" -o program
	configure ./program "line = rows.c:$(line_of settle/rows.c store)"
	contained 65534 './ebfuzz run config.ini --set campaign.executor=rewind'
	expect out/result.json '.executor, .tracker, .targets[0].hits > 0' 'rewind process true'
}
