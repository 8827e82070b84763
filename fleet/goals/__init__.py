"""Goals: what the user wants of a session, and the oracle that judges it."""
