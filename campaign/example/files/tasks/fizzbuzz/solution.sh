#!/bin/sh
cat >fizzbuzz.sh <<'EOF'
i=1
while [ "$i" -le "$1" ]; do
	word=
	[ $((i % 3)) -eq 0 ] && word=Fizz
	[ $((i % 5)) -eq 0 ] && word=${word}Buzz
	echo "${word:-$i}"
	i=$((i + 1))
done
EOF
