"""stdio, Streamable HTTP and legacy SSE. A transport knows no tool."""
