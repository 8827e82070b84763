"""The commands that a task's hint names. TASK stands for its name, which is filled in when the hint is shown."""

SHOW = "fleet-tasks TASK"
LAND = "fleet-land TASK"
RETRY = "fleet-queue --retry TASK"
DROP = "fleet-queue --drop TASK"
