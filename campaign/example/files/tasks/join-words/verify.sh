#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

expect 'a,b,c' "$(sh join.sh , a b c)"
expect 'New York + Oslo' "$(sh join.sh ' + ' 'New York' Oslo)"
expect '' "$(sh join.sh ,)"
