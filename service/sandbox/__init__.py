"""A small Memos 0.30 in memory, for the demo and the tests. It has Memos' ordinary behaviour, not its quirks."""
