while IFS='=' read -r key value rest; do
	if [ "$key" = "$1" ]; then
		echo "$value"
		break
	fi
done
