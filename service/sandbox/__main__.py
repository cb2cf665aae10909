"""An empty sandbox, started with the options of the real program: `python -m service.sandbox --port 8081`."""

import argparse
import asyncio

from service.sandbox.data import Data
from service.sandbox.server import listening


async def _main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--addr", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8081)
    parser.add_argument("--instance-url", default="", help="with one, strangers may read public memos")
    options = parser.parse_args()
    async with listening(Data(options.instance_url), options.addr, options.port):
        await asyncio.Event().wait()


asyncio.run(_main())
