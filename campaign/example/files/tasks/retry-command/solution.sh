#!/bin/sh
cat >retry.sh <<'EOF'
tries=$1
shift
while [ "$tries" -gt 0 ]; do
	"$@" && exit 0
	status=$?
	tries=$((tries - 1))
done
exit "$status"
EOF
