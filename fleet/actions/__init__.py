"""What fleet does to a session. Each action shows its effect, or refuses and says why."""
