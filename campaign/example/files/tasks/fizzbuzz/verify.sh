#!/bin/sh
set -eu
expect() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$1" "$2"; exit 1; }; }

expect "$(printf '%s\n' 1 2 Fizz 4 Buzz Fizz 7 8 Fizz Buzz 11 Fizz 13 14 FizzBuzz)" "$(sh fizzbuzz.sh 15)"
