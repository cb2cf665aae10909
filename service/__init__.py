"""An MCP server for Memos."""

NAME = "memos-gateway"
__version__ = "0.2.0"
