"""One caller's view of Memos, and the only door for tools: identity, cached reads, and writes that invalidate."""
