"""fleet.db, behind named functions that take and return the model's types. The only SQL is here."""
