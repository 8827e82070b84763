"""One folder per agent. Nothing outside it knows that agent's files, flags, screens or words."""
