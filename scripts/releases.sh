#!/bin/sh
# releases.sh [SDK_VERSION]...: run the tests that use the real Claude Code on several of its releases.
# Each comes in a claude-agent-sdk wheel. By default: the oldest that fleet supports, two between, and the newest.
set -eu
cd "$(dirname "$0")/.."
[ $# != 0 ] || set -- 0.2.163 0.2.170 0.2.192 newest
failed=
for sdk; do
  folder=$PWD/.venv/releases/$sdk wanted=claude-agent-sdk==$sdk
  [ "$sdk" != newest ] || { wanted=claude-agent-sdk && rm -rf "$folder"; }
  [ -d "$folder" ] || .venv/bin/pip install -q --disable-pip-version-check --no-deps --target "$folder" "$wanted"
  release=$(sed -n 's/^__cli_version__ = "\(.*\)"/\1/p' "$folder/claude_agent_sdk/_cli_version.py")
  echo "Claude Code $release"
  FLEET_TEST_CLAUDE=$folder/claude_agent_sdk/_bundled/claude .venv/bin/pytest -q -n 4 -m real || failed="$failed $release"
done
[ -z "$failed" ] || { echo "Failed on:$failed" >&2; exit 1; }
