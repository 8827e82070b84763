"""Find sessions, here and on other hosts, and follow them."""
