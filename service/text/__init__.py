"""Pure functions on text. Input that cannot be read raises ValueError with a message for the caller."""
