#!/bin/sh
cat >join.sh <<'EOF'
separator=$1
shift
between=
for word in "$@"; do
	printf '%s%s' "$between" "$word"
	between=$separator
done
echo
EOF
