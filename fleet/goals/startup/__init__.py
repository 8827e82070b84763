"""On PYTHONPATH while a check runs that could import another checkout. It holds nothing else, for that reason."""
