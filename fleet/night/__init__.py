"""The night shift: the one engine that sends every automatic prompt, and unattended runs with their ledgers."""
