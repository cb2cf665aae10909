"""attach and read_file."""

import base64
import mimetypes
import re

import orjson
from pydantic import Field

from service.errors import GatewayError, quoted
from service.notebook.notebook import Notebook
from service.tools.arguments import Arguments
from service.tools.fields import MemoId
from service.tools.tool import Blocks, Reply, Tool

_TYPES = {"md": "text/markdown", "webp": "image/webp"}  # which Python 3.11 does not know


class AttachArguments(Arguments):
    id: MemoId
    filename: str
    text: str | None = Field(None, description="The file's content, if it is text.")
    base64: str | None = None
    remove: bool = Field(False, description="Delete the file of that name for good.")


class ReadFileArguments(Arguments):
    id: MemoId
    filename: str | None = Field(None, description="Needed if the memo has several files.")


def _data(args: AttachArguments) -> bytes:
    if args.text is not None and args.base64 is None:
        return args.text.encode()
    if args.base64 is None or args.text is not None:
        raise GatewayError("invalid", "Give the file's content in either text or base64.")
    digits = args.base64.rpartition(";base64,")[2].encode().translate(None, b" \t\r\n").rstrip(b"=")
    try:
        return base64.b64decode(digits + b"=" * (-len(digits) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise GatewayError("invalid", "base64 is not valid Base64. For plain text, use text.") from None


async def _attach(notebook: Notebook, args: AttachArguments) -> Reply:
    filename = args.filename.strip()
    if args.remove:
        if args.text or args.base64:
            raise GatewayError("invalid", "remove takes no content. To replace a file, attach the new one first.")
        file = await notebook.extras.detach(args.id, filename)
        return {"uid": args.id, "removed": {"filename": file.filename, "size": file.size}}
    if re.search(r"[/\\\x00-\x1f]|^\.|\.$", filename) or len(filename.encode()) > 200:
        rule = "no slash, no dot at either end, and at most 200 bytes"
        raise GatewayError("invalid", f"Memos cannot store a file named {quoted(filename)}: a name has {rule}.")
    data, (kind, packing) = _data(args), mimetypes.guess_type(filename)
    unknown = "text/plain" if args.text else "application/octet-stream"
    kind = _TYPES.get(filename.rpartition(".")[2].lower()) or (unknown if packing else kind or unknown)
    size, encoded = len(data), base64.b64encode(data).decode()
    del data
    file_id = await notebook.extras.attach(args.id, filename, kind, encoded)
    return {"uid": args.id, "attached": {"id": file_id, "filename": filename, "type": kind, "size": size}}


async def _read_file(notebook: Notebook, args: ReadFileArguments) -> Reply:
    file, (image_type, data) = await notebook.reads.file(args.id, args.filename)
    reply: dict[str, object] = {"filename": file.filename, "type": file.type, "size": file.size}
    if image_type:
        image = {"type": "image", "mimeType": image_type, "data": base64.b64encode(data).decode()}
        return Blocks(orjson.dumps(reply), more=(image,))
    reply["text"] = data.decode("utf-8-sig", errors="replace")
    if len(data) < file.size:
        reply["incomplete"] = f"This is the first {len(data):,} bytes."
    return reply


ATTACH = Tool(
    name="attach",
    title="Attach a file",
    description="Add a file to one of the user's memos, or remove one. Its other files stay.",
    arguments=AttachArguments,
    run=_attach,
    read_only=False,
    destructive=True,
    idempotent=False,
)
READ_FILE = Tool(
    name="read_file",
    title="Read a file",
    description="Read a text file, or see an image, that is attached to a memo.",
    arguments=ReadFileArguments,
    run=_read_file,
    read_only=True,
    destructive=False,
    idempotent=True,
)
