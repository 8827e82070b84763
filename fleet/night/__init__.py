"""The night shift: jobs, unattended runs and their ledgers."""
