#!/bin/sh
cat >lines.sh <<'EOF'
n=0
while IFS= read -r line || [ -n "$line" ]; do
	n=$((n + 1))
done
echo "$n"
EOF
