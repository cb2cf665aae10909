"""The one MCP server behind every transport. The SDK is imported nowhere else."""
