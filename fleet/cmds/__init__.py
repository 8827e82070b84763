"""One click module per command: options in, one call, records out."""
