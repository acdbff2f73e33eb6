#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

expect 12 "$(sh max.sh 3 12 7)"
expect -2 "$(sh max.sh -5 -2 -9)"
expect -4000 "$(sh max.sh -4000)"
