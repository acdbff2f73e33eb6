#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

expect leap "$(sh leap.sh 2024)"
expect common "$(sh leap.sh 2023)"
expect common "$(sh leap.sh 1900)"
expect leap "$(sh leap.sh 2000)"
