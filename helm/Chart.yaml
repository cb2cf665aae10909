apiVersion: v2
name: memos-gateway
description: An MCP server that makes Memos an assistant's memory, task list and knowledge base
type: application
version: 0.2.0
appVersion: 0.2.0
keywords: [mcp, memos, librechat]
