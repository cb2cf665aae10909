"""The tools, one file each: arguments, description, hints and handler."""

from typing import Any

from service.tools import create, delete, get, search, tags, update
from service.tools.tool import Tool

NOTES: tuple[Tool[Any], ...] = (search.TOOL, get.TOOL, tags.TOOL, create.TOOL, update.TOOL, delete.TOOL)
