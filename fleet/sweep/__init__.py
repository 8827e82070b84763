"""The steps of a sweep: each looks at the whole fleet, and acts where it has to."""
