#!/bin/sh
cat >newer.sh <<'EOF'
a=$1. b=$2.
while [ -n "$a" ] || [ -n "$b" ]; do
	x=${a%%.*} y=${b%%.*}
	[ "${x:-0}" -gt "${y:-0}" ] && break
	[ "${x:-0}" -lt "${y:-0}" ] && set -- "$2" && break
	a=${a#*.} b=${b#*.}
done
echo "$1"
EOF
