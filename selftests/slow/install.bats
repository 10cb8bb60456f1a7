#!/usr/bin/env bats
# Both ways of installing, from a clone of the last commit and into a private folder. The system is left as it was.
load ../e2e/common

ORDINARY_ID=65534

setup() {
	need_root
	# Not under bats's own folder, which an ordinary user cannot enter.
	work=$(mktemp -d)
	chmod 755 "$work"
	cd "$work" || return
	git -c safe.directory='*' clone -q "file://$TOP" checkout
	unset MAKEFLAGS MAKELEVEL
}

teardown() {
	rm -rf "${work:-}"
}

as_root() {
	env -i HOME="$PWD" PATH="$prefix/bin:/usr/bin:/bin" "$@"
}

# All that sudo leaves for ebfuzz to see.
as_sudo() {
	as_root SUDO_UID=$ORDINARY_ID SUDO_GID=$ORDINARY_ID "$@"
}

as_user() {
	as_root setpriv --reuid $ORDINARY_ID --regid $ORDINARY_ID --clear-groups "$@"
}

# reproduce_example RUNNER TRACKER
reproduce_example() {
	install -d -o $ORDINARY_ID -g $ORDINARY_ID "$work/$1"
	cd "$work/$1" || return
	as_user cp -r "$prefix/share/doc/ebfuzz/examples/demo/." .
	as_user ebfuzz-cc -O1 -fsanitize=address sprite.c -o sprite
	"$1" ebfuzz doctor
	"$1" ebfuzz run config.ini
	jq -e --arg tracker "$2" '.tracker == $tracker and .targets[0].verdict == "reproduced"' out/result.json
	[ -s out/report.html ]
	run ! as_user ./sprite "out/$(jq -r '.targets[0].input' out/result.json)"
	[[ $output == *heap-buffer-overflow*expand_runs* ]]
}

check_installation() {
	prefix=$1
	rm -rf checkout
	reproduce_example as_root ebpf
	reproduce_example as_sudo ebpf
	reproduce_example as_user process
}

@test "from a clone, with the checkout deleted, the example is reproduced as root and as an ordinary user" {
	make -s -C checkout -j"$(nproc)" install PREFIX="$work/prefix"
	check_installation "$work/prefix"
}

@test "from the Debian package, with the checkout deleted, the same" {
	make -s -C checkout deb
	mv checkout/build/deb/ebfuzz_*.deb ebfuzz.deb
	dpkg-checkbuilddeps -d "$(dpkg-deb --field ebfuzz.deb Depends)" checkout/debian/control
	dpkg-deb --extract ebfuzz.deb root
	[ "ebfuzz $(dpkg-deb --field ebfuzz.deb Version)" = "$(root/usr/bin/ebfuzz --version)" ]
	[ -f root/usr/share/man/man1/ebfuzz.1.gz ]
	check_installation "$work/root/usr"
}
