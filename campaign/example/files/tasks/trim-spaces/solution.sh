#!/bin/sh
cat >trim.sh <<'EOF'
text=$1
while [ "${text# }" != "$text" ]; do text=${text# }; done
while [ "${text% }" != "$text" ]; do text=${text% }; done
printf '%s\n' "$text"
EOF
