"""All that knows Claude Code: its files, its messages, its command lines and its screen."""

NAME = "Claude Code"
PROGRAM = "claude"
