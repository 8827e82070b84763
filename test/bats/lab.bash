# Each test gets the same lab as pytest's (test/lab.py), and nothing of the caller's environment.
bats_require_minimum_version 1.5.0

setup() {
  local root=$BATS_TEST_DIRNAME/../..
  mkfifo "$BATS_TEST_TMPDIR/in" "$BATS_TEST_TMPDIR/out"
  "$root/.venv/bin/python" "$root/test/lab.py" <"$BATS_TEST_TMPDIR/in" >"$BATS_TEST_TMPDIR/out" 3>&- &
  lab_pid=$!
  exec 8>"$BATS_TEST_TMPDIR/in"
  read -r lab_env <"$BATS_TEST_TMPDIR/out"
}

teardown() {
  exec 8>&-
  wait "$lab_pid"
}

# lab 'COMMAND LINE': run it as typed in the lab's project.
lab() {
  eval "env -i $lab_env" '"$BASH" -o pipefail -c "cd ~/api; $1"' 3>&- 8>&-
}

# eventually 'COMMAND LINE': repeat it until it succeeds.
eventually() {
  local deadline=$((SECONDS + 40))
  until lab "$1" >/dev/null 2>&1; do
    [ "$SECONDS" -lt "$deadline" ] || { echo "never succeeded: $1"; return 1; }
    sleep 0.1
  done
}

# start NAME [PROMPT]: the real Claude Code in a tmux session of that name.
start() {
  lab "tmux -f /dev/null new-session -d -s $1 -x 120 -y 40 -- claude --permission-mode manual --name $1 ${2:+"'$2'"}"
  eventually "fleet-scan $1 | jq -e '${2:+.turn and }.process'"
}

# control 'JSON': script the API.
control() {
  lab "python -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1], sys.argv[2].encode())' \$ANTHROPIC_BASE_URL/control '$1'"
}
