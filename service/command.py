"""The memos-gateway command. Heavy modules are imported by the mode that needs them: a client waits for start-up."""

import argparse
import asyncio
import gc
import importlib
import logging
import os
import signal
import sys
from contextlib import AsyncExitStack
from typing import NoReturn

from service import NAME, __version__, logs, settings
from service.caller import Caller, clean_token
from service.settings import Settings, SettingsError

log = logging.getLogger(__name__)

_FLAGS = {"http_host": "--host", "http_port": "--port", "read_only": "--read-only", "toolsets": "--toolsets"}
_EPILOG = """\
Settings come from the environment. MEMOS_URL is the address of your Memos. Over stdio, MEMOS_TOKEN is your access
token; over HTTP, each caller sends their own as a bearer token. docs/settings.md lists the rest."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SettingsError(f"{message} (see --help)")


def _options() -> argparse.Namespace:
    parser = _Parser(prog=NAME, description="An MCP server for Memos, on stdio unless told otherwise.", epilog=_EPILOG)
    commands = "check tests the settings and says what to fix; probe tests the gateway that runs at a URL"
    parser.add_argument("command", nargs="?", choices=["check", "probe"], help=commands)
    parser.add_argument("url", nargs="?", help="for probe, such as http://127.0.0.1:3000")
    parser.add_argument("--http", action="store_true", help="serve Streamable HTTP and legacy SSE")
    parser.add_argument("--host", help="address to listen on (HTTP_HOST, default 127.0.0.1)")
    parser.add_argument("--port", help="port to listen on (HTTP_PORT, default 3000)")
    parser.add_argument("--demo", action="store_true", help="use sample notes in memory, and no Memos")
    parser.add_argument("--read-only", action="store_const", const=True, help="refuse every write (READ_ONLY)")
    parser.add_argument("--toolsets", help="any of notes, api and books, with commas (TOOLSETS, default notes)")
    parser.add_argument("--version", action="version", version=f"{NAME} {__version__}")
    options = parser.parse_args()
    if (options.host or options.port) and not options.http:
        parser.error("--host and --port need --http")
    if (options.command == "probe") != bool(options.url):
        parser.error("probe, and only probe, takes the URL of a running gateway")
    return options


def _stop_on_signals() -> asyncio.Event:
    """An event that the first SIGINT or SIGTERM sets. A second one ends the process at once."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    numbers = (signal.SIGINT, signal.SIGTERM)

    def stopping(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stop.set)

    for number in numbers:
        signal.signal(number, stopping)
    return stop


def _collect_from_now_on() -> None:
    gc.freeze()  # the modules' objects would lengthen every full collection, which holds up all callers
    gc.set_threshold(10_000)  # a call frees its own objects, so the usual 700 only interrupts those in flight
    gc.enable()


def _preload(config: Settings) -> None:
    """What the first tool call would have to load."""
    importlib.import_module("service.memos.wire")
    if "api" in config.toolsets:
        importlib.import_module("jsonschema")


async def _serve_stdio(config: Settings) -> None:
    token = clean_token(config.memos_token)
    if token is None:
        raise SettingsError("MEMOS_TOKEN: not set; create an access token in Memos under Settings, or use --http")
    from service import gateway
    from service.transport import stdio

    async with gateway.running(config) as running:
        _collect_from_now_on()
        # A client's handshake and lists come at once, and are not to wait for this.
        asyncio.get_running_loop().call_later(0.1, _preload, config)
        log.info("%s %s serves %s on stdio.", NAME, __version__, config.memos_url)
        await stdio.serve(running, Caller(token), _stop_on_signals())


async def _serve_http(config: Settings) -> None:
    from service import gateway
    from service.transport import http

    stop = _stop_on_signals()
    _preload(config)
    async with gateway.running(config) as running, http.listening(running):
        _collect_from_now_on()
        log.info("%s %s serves %s at %s/mcp", NAME, __version__, config.memos_url, config.http_url)
        if config.memos_token:
            log.warning("MEMOS_TOKEN is not used over HTTP: each caller sends their own token.")
        await stop.wait()
        log.info("Finishing the calls in flight.")


async def _probe(url: str) -> int:
    from service import probe

    try:
        site = settings.site_of(url.strip())
    except ValueError as error:
        raise SettingsError(f"probe: its address {error}") from None
    return await probe.run(site, clean_token(os.environ.get("MEMOS_TOKEN", "")))


async def _run(options: argparse.Namespace) -> int:
    if options.command == "probe":
        return await _probe(options.url)
    given = {field: getattr(options, flag[2:].replace("-", "_")) for field, flag in _FLAGS.items()}
    overrides = {field: value for field, value in given.items() if value is not None}
    flags = {field: _FLAGS[field] for field in overrides}
    async with AsyncExitStack() as stack:
        if options.demo:
            from service import demo

            overrides |= await stack.enter_async_context(demo.sandbox(options.http))
        config = settings.load(overrides, flags)
        # check reports by itself
        logs.configure("error" if options.command else config.log_level, server=options.http)
        if options.command == "check":
            from service import check

            return await check.run(config)
        if options.demo:
            print(demo.greeting(config.http_url if options.http else None), file=sys.stderr)
        await (_serve_http(config) if options.http else _serve_stdio(config))
    return 0


def run() -> int:
    try:
        return asyncio.run(_run(_options()))
    except SettingsError as error:
        print(f"{NAME}: {error}", file=sys.stderr)
        return 2
