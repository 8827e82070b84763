#!/usr/bin/env bats
load lab

@test "schedule, jobs, resume-due, reap, handoff and report follow one prompt" {
  lab 'fleet-install --scheduler none >/dev/null'
  start one "@say hi"
  run -0 lab 'fleet-schedule one --at 2h -m "@say afterwards" >/dev/null; fleet-jobs | jq -r "[.kind, .status, .text] | @tsv"'
  [ "$output" = $'prompt\tpending\t@say afterwards' ]
  run -0 lab 'fleet-resume-due --dry-run'
  [ -z "$output" ]
  run -0 lab 'fleet-jobs | fleet-schedule --cancel | jq -r .detail'
  [ "$output" = "cancelled 1 job" ]
  lab 'fleet-schedule one --at now -m "@say at once" >/dev/null'
  eventually 'fleet-resume-due && fleet-jobs | jq -se ".[1].status == \"finished\""'
  eventually 'fleet-reap && fleet-handoff | grep -q "Status: finished"'
  run -0 lab 'fleet-report --full'
  [[ $output == *"1 session, none waiting for you"*"sent a scheduled prompt"* ]]
}

@test "goal, oracle and drive take a session through a cycle" {
  start one "@say hi"
  lab 'fleet-goal one --goal "Make a file" --check "test -e made" --drive | fleet-send -m "@say Begun" >/dev/null'
  control '{"verdicts": [{"verdict": "progress", "reason": "not yet"}, {"verdict": "done", "reason": "there"}]}'
  run -1 lab 'fleet-wait one --until idle | fleet-oracle | fleet-drive | jq -r .detail'
  [ "$output" = "the setting drive.enabled is off" ]
  run -0 lab 'FLEET_DRIVE_ENABLED=true fleet-drive one | jq -r .detail'
  [ "$output" = "started cycle 2 of 12" ]
  run -0 lab 'touch made; fleet-wait one --until idle | fleet-oracle | jq -r .state'
  [ "$output" = "done" ]
  run -0 lab 'fleet-goal one --clear | jq -r .detail'
  [ "$output" = cleared ]
}

@test "quota prints each window" {
  control '{"used": {"5h": [0.42, 900], "7d": [0.1, 86400]}}'
  run -0 lab 'fleet-quota | fleet-fmt'
  [[ $output == "Quota: 5h 42% until "*", week 10% until "* ]]
}

@test "install, sweep, doctor and uninstall" {
  run -1 lab 'fleet-doctor'
  [[ $output == *"✗ hooks"*"fix: fleet-install"* ]]
  lab 'fleet-install --scheduler none >/dev/null'
  run -0 lab 'fleet-sweep'
  [ -z "$output" ]
  run -1 lab 'fleet-doctor'
  [[ $output == *"✓ hooks"*"✓ sweep"* ]]
  lab 'fleet-install --uninstall >/dev/null'
  run -1 lab 'grep fleet-hook ~/.claude/settings.json'
}

@test "a hook says nothing of its faults, and the helper offers completions" {
  run -0 lab 'echo nonsense | fleet-hook'
  [ -z "$output" ]
  run -0 lab 'fleet-helper complete -- fleet sche'
  [ "$output" = schedule ]
}
