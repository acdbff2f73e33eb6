#!/bin/sh
cat >seconds.sh <<'EOF'
IFS=:
set -- $1
echo $((${1#0} * 3600 + ${2#0} * 60 + ${3#0}))
EOF
