"""Plumbing that knows nothing of sessions: paths, locks, processes, time and text."""
