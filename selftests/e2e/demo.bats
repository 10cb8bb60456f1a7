#!/usr/bin/env bats
load common

@test "the installed tools reproduce the demo's crash from its report, with a config from init" {
	need_root
	MAKEFLAGS='' make -s -C "$TOP" -o all install B="$(dirname "$(command -v ebfuzz)")/.." DESTDIR="$PWD" PREFIX=/opt
	opt/bin/ebfuzz-cc -O1 -fsanitize=address "$TOP/docs/examples/demo/sprite.c" -o sprite
	opt/bin/ebfuzz init --report "$TOP/docs/examples/demo/crash.txt" -- ./sprite @@
	opt/bin/ebfuzz run config.ini --set campaign.time=1m --set campaign.random_seed="$TEST_SEED"
	run ! ./sprite "out/$(jq -r '.targets[0].input' out/result.json)"
	[[ $output == *heap-buffer-overflow*expand_runs* ]]

	MAKEFLAGS='' make -s -C "$TOP" uninstall DESTDIR="$PWD" PREFIX=/opt
	[ -z "$(find opt -not -type d)" ]
}
