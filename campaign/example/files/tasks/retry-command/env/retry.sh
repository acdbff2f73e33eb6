tries=$1
shift
while [ "$tries" -gt 0 ]; do
	"$@"
	tries=$((tries - 1))
done
