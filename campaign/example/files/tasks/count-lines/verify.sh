#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

expect 2 "$(printf 'a\nb\n' | sh lines.sh)"
expect 2 "$(printf 'a\nb' | sh lines.sh)"
expect 2 "$(printf 'a\n ' | sh lines.sh)"
expect 0 "$(sh lines.sh </dev/null)"
