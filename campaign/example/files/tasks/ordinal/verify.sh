#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

for want in 1st 2nd 3rd 4th 11th 12th 13th 21st 112th; do
	expect "$want" "$(sh ordinal.sh "${want%??}")"
done
