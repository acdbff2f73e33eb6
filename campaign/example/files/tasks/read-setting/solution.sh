#!/bin/sh
cat >setting.sh <<'EOF'
found=
while IFS= read -r line; do
	case $line in
	"$1"=*) found=${line#*=} ;;
	esac
done
printf '%s\n' "$found"
EOF
