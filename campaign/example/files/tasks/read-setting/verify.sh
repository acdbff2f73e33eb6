#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

expect 9090 "$(printf 'port=80\nport=9090\nport_range=1\n' | sh setting.sh port)"
expect 'db?ssl=on' "$(echo 'url=db?ssl=on' | sh setting.sh url)"
