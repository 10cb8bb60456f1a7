#!/bin/bash
# Usage: lines.sh reset FOLDER | lines.sh report FOLDER UNCOUNTED_OBJECT...
# FOLDER holds a build with coverage; see rules.mk.
set -euo pipefail

# The least share of lines, in percent, that the tests must run.
FLOOR=85

folder=$2

# Some tests run the tools as another user, who must be able to map the same files. One run of each tool makes them.
reset() {
	rm -rf "$folder/counts"
	mkdir -m 777 "$folder/counts"
	umask 0
	"$folder/bin/ebfuzz" --version >/dev/null
	# The wrapper becomes clang, which loads the pass.
	"$folder/bin/ebfuzz-cc" -c -x c /dev/null -o /dev/null
}

llvm_cov() {
	local verb=$1
	shift
	llvm-cov "$verb" -instr-profile "$folder/counts.profdata" -ignore-filename-regex '^/usr/|\.skel\.h$' "$@"
}

# Prints "FILE LINES LINES_RUN" for each source file of the objects.
totals() {
	llvm_cov export -summary-only "${@/#/-object=}" |
		jq -r --arg top "$PWD/" '.data[0].files[] | "\(.filename | ltrimstr($top)) \(.summary.lines.count) \(.summary.lines.covered)"'
}

report() {
	local counted=("$folder/bin/ebfuzz" "$folder/bin/ebfuzz-cc" "$folder/lib/ebfuzz/pass.so")

	llvm-profdata merge -sparse "$folder"/counts/*.profraw -o "$folder/counts.profdata"
	llvm_cov show "${counted[@]/#/-object=}" >"$folder/lines.txt"
	totals "${counted[@]}" >"$folder/files.txt"
	echo "Each line's count is in $folder/lines.txt. BPF programs are in neither total."
	awk -v floor=$FLOOR -v uncounted="$(totals "$@" | awk '/^static\// { sum += $2 } END { print sum }')" '
		function row(name, lines, run) {
			return sprintf("%-56s %6d of %6d %5.1f%%", name, run, lines, 100 * run / lines)
		}
		{
			split($1, part, "/")
			area = 3 in part ? part[1] "/" part[2] : part[1]
			lines[area] += $2; run[area] += $3; all_lines += $2; all_run += $3
		}
		END {
			for (area in lines)
				print row(area, lines[area], run[area]) | "sort"
			close("sort")
			print row("Total", all_lines, all_run)
			print row("Total, taking the runtime and the driver as never run", all_lines + uncounted, all_run)
			if (100 * all_run < floor * all_lines) {
				print "The tests must run at least " floor "% of the lines."
				exit 1
			}
		}' "$folder/files.txt"
}

"$1" "${@:3}"
