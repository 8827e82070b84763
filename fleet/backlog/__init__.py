"""The backlog: tasks are queued, started as jobs, committed when they are judged done, and landed."""
