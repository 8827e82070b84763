#!/usr/bin/env bats
load lab

@test "queue, tasks, diff and land take a list to a commit" {
  control '{"next": ["@bash touch made", "@say Done"], "verdicts": [{"verdict": "done", "reason": "there"}]}'
  run -0 lab 'echo "- Make a file" | fleet-queue --file - --check "test -e made" -- --permission-mode acceptEdits 2>/dev/null | jq -r .name'
  [ "$output" = make-a-file ]
  eventually 'fleet-sweep; fleet-tasks | jq -e ".status == \"done\""'
  run -0 lab 'fleet-tasks | fleet-diff --stat'
  [[ $output == *"make-a-file"*"made | 0"* ]]
  run -0 lab 'fleet-land make-a-file | fleet-fmt; git log -1 --format=%s; ls'
  [[ $output == "✓ land make-a-file: landed on main"*$'\nMake a file\nmade' ]]
}
