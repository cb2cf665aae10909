"""A user's own memos in memory, kept current, with their ranked text index. Memos stays the truth."""
