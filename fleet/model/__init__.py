"""What things are. These modules hold types alone, and are imported only under TYPE_CHECKING."""
