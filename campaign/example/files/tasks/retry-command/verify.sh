#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

expect 'run 0' "$(sh retry.sh 3 printf 'run ' && echo $?)"
expect 'run run 7' "$(sh retry.sh 2 sh -c 'printf "run "; exit 7' || echo $?)"
