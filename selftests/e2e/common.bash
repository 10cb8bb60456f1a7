# Loaded by every end-to-end test file: puts the built tools on PATH and starts each test in an empty folder.
bats_require_minimum_version 1.5.0

TOP=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
export PATH="${EBFUZZ_BIN:-$TOP/build/bin}:$PATH"
export DATA=$TOP/selftests/data
export PROGRAMS=$TOP/selftests/programs
export XDG_CACHE_HOME=$BATS_RUN_TMPDIR/cache
export TEST_SEED=${TEST_SEED:-1}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# Campaigns need root for BPF and namespaces. CI must have it.
need_root() {
	[ "$(id -u)" = 0 ] && return
	[ -z "${CI:-}" ] || return 1
	skip "needs root for BPF"
}
