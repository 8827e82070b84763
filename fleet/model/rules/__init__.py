"""Every decision, as a pure function of facts, settings and the time."""
