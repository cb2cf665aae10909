"""The tools, a file for each or for a family: arguments, description, hints and handler."""

from typing import Any

from service.tools import (
    account,
    api,
    books,
    create,
    delete,
    edit,
    files,
    get,
    remarks,
    rename_tag,
    search,
    tags,
    tasks,
    update,
)
from service.tools.tool import Tool

TOOLS: tuple[Tool[Any], ...] = (
    *(search.TOOL, get.TOOL, tags.TOOL, tasks.TOOL, files.READ_FILE, account.TOOL),
    *(create.TOOL, update.TOOL, edit.TOOL, delete.TOOL, rename_tag.TOOL),
    *(remarks.COMMENT, remarks.REACT, remarks.LINK, files.ATTACH),
    *api.TOOLS,
    *books.TOOLS,
)
