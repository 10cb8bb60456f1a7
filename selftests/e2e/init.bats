#!/usr/bin/env bats
load common

@test "init writes the command, quoted, with its report and seeds" {
	mkdir seeds
	touch parser 'crash #1.txt'
	ebfuzz init --report 'crash #1.txt' --seeds seeds -- ./parser --force 'a ; b' -- @@
	grep -Fx "command = ./parser --force 'a ; b' -- @@" config.ini
	grep -Fx 'report = "crash #1.txt"' config.ini
	grep -Fx 'seeds = seeds' config.ini
}

@test "init with no target falls back on the analysers, and says so" {
	run -0 ebfuzz init -- /bin/cat
	[[ $output == *'scan = auto'* ]]
	grep -x 'scan = auto' config.ini
}

@test "init replaces a config only when forced" {
	echo mine >config.ini
	run -2 ebfuzz init -- /bin/cat
	[[ $output == *--force* && $(<config.ini) == mine ]]
	ebfuzz init --force -- /bin/cat
	grep -x 'command = /bin/cat' config.ini
}

@test "init says what would stop the campaign" {
	run -0 ebfuzz init -- /bin/cat
	[[ $output == *'will not start yet'*'not built with ebfuzz-cc'* ]]
	echo 'int main(void) { return 0; }' | ebfuzz-cc -x c - -o program
	echo 'it crashed' >crash.txt
	run -0 ebfuzz init --force --report crash.txt -- ./program
	[[ $output == *'will not start yet'*'no stack trace'* ]]
	run -0 ebfuzz init --force --report "$DATA/crash/glibc-assert.txt" -- ./program
	[[ $output != *'will not start'* ]]
}

@test "init writes nothing that would not load" {
	run -2 ebfuzz init --report gone.txt -- /bin/cat
	[[ $output == *'cannot find'*gone.txt* ]]
	run -2 ebfuzz init -- ./gone @@
	run -2 ebfuzz init -- /bin/cat $'two\nlines'
	[ ! -e config.ini ]
}
