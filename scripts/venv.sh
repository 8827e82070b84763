#!/bin/sh
# venv.sh DIR: make a virtual environment with the first Python that is new enough.
set -eu
for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11}; do
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
  # Debian ships this part of the standard library in a package of its own.
  "$python" -c 'import ensurepip' 2>/dev/null || "$(dirname "$0")/need.sh" python3-venv
  "$python" -m venv "$1"
  exit
done
echo "fleet needs Python 3.11 or newer. On macOS: brew install python" >&2
exit 1
