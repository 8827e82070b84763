#!/usr/bin/env bats
load lab

@test "the help groups the verbs, however it is asked for" {
  run -0 lab 'fleet --help'
  [[ $output == *$'Steer:\n  spawn '*'  send        Send a prompt'* ]]
  overview=$output
  for words in help -h 'help help' '--since 1h --help'; do
    [ "$(lab "fleet $words")" = "$overview" ]
  done
}

@test "fleet help VERB is that command's own help" {
  run -0 lab 'fleet-send --help'
  [ "$(lab 'fleet help send')" = "$output" ]
  [ "$(lab 'fleet help fleet-send')" = "$output" ]
}

@test "a mistaken verb gets a suggestion, and nothing runs" {
  run -2 lab 'fleet sned api -m hello'
  [ "$output" = 'fleet: no such verb: sned. Did you mean "fleet send"?' ]
  run -2 lab 'fleet help aprove'
  [[ $output == *'"fleet approve"'* ]]
  run -2 lab 'fleet xyzzy'
  [ "${lines[1]}" = 'Try: fleet --help' ]
}

@test "fleet-uninstall takes out what fleet-install put in" {
  lab 'fleet install --scheduler none && grep -q fleet-hook ~/.claude/settings.json'
  lab 'fleet-uninstall | jq -se "all(.ok)"'
  run -0 lab 'grep -rl -e fleet-hook -e fleet-helper ~/.claude/settings.json ~/.local/share 2>/dev/null || true'
  [ -z "$output" ]
}

@test "fleet-selftest prints text, which a terminal gets as it is" {
  lab "tmux -f /dev/null new-session -d -s test -x 100 -y 40 'fleet selftest tmux; echo status \$?; sleep 600'"
  eventually 'tmux capture-pane -p -t test | grep "^status"'
  run -0 lab 'tmux capture-pane -p -t test'
  [[ $output == *'✓ open'*'✓ keys'*'status 0'* ]]
}
