#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

expect 'a  b' "$(sh trim.sh '   a  b  ')"
expect '*' "$(sh trim.sh ' * ')"
expect '' "$(sh trim.sh '   ')"
