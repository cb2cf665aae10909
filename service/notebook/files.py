"""A file's content, in a form and size that a model can take."""

import asyncio
import io
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Self

from service.errors import GatewayError, quoted
from service.memos.models import Attachment
from service.memos.reader import Reader

MAX_TEXT = 64 * 1024
MAX_IMAGE = 32 * 2**20
MAX_SIDE = 1568
_MAX_PIXELS = 64_000_000
_SMALL = 500_000
_FORMATS = ["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF"]
_NOT_TEXT = ("audio/", "video/", "application/pdf")
_SCALER = ThreadPoolExecutor(1, "images")  # one at a time, as the largest takes 256 MB


class Content(NamedTuple):
    image_type: str
    """Empty for text."""
    data: bytes

    def pack(self) -> bytes:
        return self.image_type.encode() + b"\n" + self.data

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        kind, _, data = packed.partition(b"\n")
        return cls(kind.decode(), data)


def _scaled(data: bytes) -> Content:
    from PIL import Image, ImageOps  # slow to load, and seldom needed

    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > _MAX_PIXELS:
                raise Image.DecompressionBombError
            if max(image.size) <= MAX_SIDE and len(data) <= _SMALL and image.format in ("PNG", "JPEG"):
                return Content(f"image/{image.format.lower()}", data)
            image.thumbnail((MAX_SIDE, MAX_SIDE))
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise GatewayError("too_large", f"The image has over {_MAX_PIXELS:,} pixels. Use its url.") from None
    except (OSError, ValueError):
        raise GatewayError("invalid", f"The image is damaged, or not one of {', '.join(_FORMATS)}.") from None
    on_white, out = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright), io.BytesIO()
    on_white.convert("RGB").save(out, "JPEG", quality=85)
    return Content("image/jpeg", out.getvalue())


async def read(reader: Reader, file: Attachment) -> Content:
    if file.type.startswith("image/") and "svg" not in file.type:
        if file.size > MAX_IMAGE:
            raise GatewayError("too_large", f"The image is {file.size:,} bytes, and the limit is {MAX_IMAGE:,}.")
        data = await reader.download(file, MAX_IMAGE)
        return await asyncio.get_running_loop().run_in_executor(_SCALER, _scaled, data)
    if not file.type.startswith(_NOT_TEXT) and b"\0" not in (data := await reader.download(file, MAX_TEXT)):
        return Content("", data)
    raise GatewayError(
        "invalid", f"{quoted(file.filename)} is neither text nor an image. Give the user its url, from get."
    )
