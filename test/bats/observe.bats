#!/usr/bin/env bats
load lab

@test "fleet says so when there are no sessions" {
  run -0 lab fleet
  [[ $output == "No sessions."* ]]
}

@test "the table puts the waiting command first" {
  start quiet "@say All is well"
  start asking "@bash touch x"
  lab 'fleet-wait asking --until gate --timeout 30s && fleet-wait quiet --until idle --timeout 30s'
  run -0 lab fleet
  [[ ${lines[1]} == *"gate"*"asking"*"api:main"*"touch x" ]]
  [[ ${lines[2]} == *"idle"*"quiet"*"All is well" ]]
  [ "${lines[3]}" = "2 sessions:  1 gate  1 idle" ]
  run -0 lab 'fleet-scan --dir . | fleet-state --only gate | jq -r .gate.summary'
  [ "$output" = "touch x" ]
  run -1 lab 'fleet-show .'
  [[ $output == *"matches 2 sessions"* ]]
}

@test "fleet-wait times out, and gives up on a session at a gate or a dead one" {
  start one "@hang"
  run -1 lab 'fleet-wait one --until idle --timeout 1s'
  [[ $output == *"timed out"* ]]
  start two "@bash touch x"
  run -1 lab 'fleet-wait two --until idle'
  [[ $output == *"unaided"*"touch x" ]]
  lab 'tmux kill-server'
  run -1 lab 'fleet-scan | fleet-wait --until idle'
  [[ $output == *"unaided"* ]]
}

@test "fleet-watch prints each change, and ends with its reader" {
  start one "@slow 4"
  run -0 lab 'fleet-watch | head -n 2 | jq -r "[.previous, .state] | tostring"'
  [ "$output" = $'[null,"run"]\n["run","idle"]' ]
}

@test "wrong usage is status 2" {
  run -2 lab 'fleet nonsense'
  run -2 lab 'fleet --since soon'
  run -2 lab 'fleet-state --only asleep </dev/null'
}

@test "a closed pipe is a quiet end" {
  run -0 lab 'fleet-demo | true'
  [ -z "$output" ]
}

@test "fleet --grep shows the sessions that said it, dead ones too" {
  start one "@say Try --help first"
  lab 'fleet-wait one --until idle --timeout 30s && fleet-kill one'
  run -0 lab 'fleet --grep --help'
  [[ ${lines[1]} == *"gone"*"one"* ]]
  run -0 lab 'fleet --grep zebra'
  [ "$output" = "No session said that." ]
}
