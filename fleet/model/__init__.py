"""What things are. These modules hold types alone, and `rules/` has the decisions about them.

Importing `typing` takes 4 ms. So whatever a hook, a scan or an idle sweep loads imports them under TYPE_CHECKING.
"""
