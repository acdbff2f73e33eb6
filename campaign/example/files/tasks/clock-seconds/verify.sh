#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

expect 30600 "$(sh seconds.sh 08:30:00)"
expect 45296 "$(sh seconds.sh 12:34:56)"
expect 549 "$(sh seconds.sh 00:09:09)"
