"""Settings, installing, and the check before bed."""
