#!/bin/sh -e
# Fails if the checked-out commit has a crash that the commit it branched from has not. See ci.md.
# Usage: gate.sh BRANCH CONFIG PROGRAM BUILD_COMMAND
branch=$1 config=$2 program=$3 build=$4
work=$(mktemp -d)
trap 'rm -rf "$work"; git worktree prune' EXIT
chmod 755 "$work"

fork=$(git merge-base "$branch" HEAD)
git diff "$fork" HEAD -- '*.[ch]' '*.cc' '*.[ch]pp' '*.[ch]xx' '*.inc' '*.[ly]' >"$work/change.diff"
[ -s "$work/change.diff" ] || exit 0

export CC=ebfuzz-cc CXX=ebfuzz-c++ CFLAGS='-O1 -fsanitize=address' CXXFLAGS='-O1 -fsanitize=address'
export LDFLAGS=-fsanitize=address
git worktree add --quiet --detach "$work/base" "$fork"
# A build that fails must not look like a crash.
(cd "$work/base" && sh -ec "$build") && sh -ec "$build" || exit 2
ebfuzz run "$config" --check --set "targets.diff=$work/change.diff" --set "program.base=$work/base/$program"
