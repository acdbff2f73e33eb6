#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

expect gz "$(sh extension.sh backup.tar.gz)"
expect '' "$(sh extension.sh Makefile)"
expect '' "$(sh extension.sh conf.d/hosts)"
