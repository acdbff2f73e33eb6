separator=$1
shift
for word in $*; do
	printf '%s%s' "$word" "$separator"
done
echo
