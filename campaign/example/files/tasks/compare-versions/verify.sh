#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

expect 1.10 "$(sh newer.sh 1.9 1.10)"
expect 2.0 "$(sh newer.sh 2.0 1.99.9)"
expect 1.2.1 "$(sh newer.sh 1.2 1.2.1)"
expect 1.2 "$(sh newer.sh 1.2 1.2.0)"
