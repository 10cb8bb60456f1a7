#!/usr/bin/env bats
# ebfuzz harness.
load common
load campaign

@test "harnesses are drafted for a buffer, a file and an object, and their crashes say so" {
	need_root
	build settle/library.c -w -fsanitize=address
	for mark in inner file object callback; do
		lines+=("line = library.c:$(line_of settle/library.c $mark)")
	done
	configure ./program "${lines[@]}"
	ebfuzz harness config.ini --json >drafts.json
	expect drafts.json '.targets[] | .functions[0], .config != null' \
		'take_buffer true take_file true document_print true take_callback false'
	for name in take_buffer take_file document_print; do
		ebfuzz run "out/harnesses/$name.ini" --set campaign.time=1s --set campaign.seeds=none >summary
		grep 'needs: a drafted harness' summary
	done
	echo '/* edited */' >>out/harnesses/take_file.c
	ebfuzz harness config.ini | grep 'ebfuzz run out/harnesses/take_file.ini'
	grep edited out/harnesses/take_file.c
}
