"""Memos' REST API. No aiohttp error leaves this package: each becomes a GatewayError."""
