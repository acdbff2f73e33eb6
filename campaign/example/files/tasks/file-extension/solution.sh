#!/bin/sh
cat >extension.sh <<'EOF'
name=${1##*/}
case $name in
*.*) echo "${name##*.}" ;;
*) echo ;;
esac
EOF
