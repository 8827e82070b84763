#!/usr/bin/env bats
load lab

@test "spawn, wait, approve and kill in one line each" {
  lab 'fleet-install >/dev/null'
  run -0 lab 'fleet-spawn --name job -m "@bash touch made" -- --permission-mode manual |
    fleet-wait --until gate --timeout 30s | jq -c "select(.gate.summary == \"touch made\")" | fleet-approve | jq -r .via'
  [ "$output" = hook ]
  eventually 'test -e made'
  run -0 lab 'fleet-wait job --until idle --timeout 30s | fleet-kill | fleet-fmt'
  [[ $output == "✓ kill "*"ended process"* ]]
  run -0 lab 'fleet-log job | jq -r .action'
  [ "$output" = $'spawn\napprove\nkill' ]
}

@test "a pipe goes on after a refusal, and says so in its status" {
  start free "@say hi"
  start asking "@bash touch x"
  lab 'fleet-wait asking --until gate --timeout 30s'
  run -1 lab 'fleet-scan | fleet-send -m "Rebase on main" | jq -r .ok | sort'
  [ "$output" = $'false\ntrue' ]
  run -0 lab 'fleet-deny asking | fleet-send -m "@slow 60" | fleet-stop | fleet-hide | jq -r .action'
  [ "$output" = hide ]
  run -0 lab 'fleet-scan | jq -r .last_prompt'
  [ "$output" = "Rebase on main" ]
}

@test "attach reopens a dead session, and show prints what it said" {
  start one "@say All is well"
  lab 'fleet-wait one --until idle | fleet-kill >/dev/null'
  run -0 lab 'fleet-scan | fleet-attach --background | jq -r .detail'
  [ "$output" = reopened ]
  run -0 lab 'fleet-show one --log'
  [[ $output == *"Claude, "*"All is well"* ]]
}

@test "the picker prints the chosen session for a pipe" {
  lab 'tmux -f /dev/null new-session -d -x 110 -y 40 "fleet-pick --demo --print | jq -r .name > chosen"'
  eventually 'tmux capture-pane -p | grep -q migration'
  lab 'tmux send-keys Enter'
  eventually 'grep -qx migration chosen'
}
