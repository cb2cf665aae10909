import asyncio
import os
from contextlib import AsyncExitStack

import aiohttp
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from service import gateway, settings
from service.transport.http import listening
from tests.harness.mcp import Mcp
from tests.harness.memos import ADMIN, REAL, User, running_memos
from tests.harness.processes import free_port
from tests.harness.proxy import proxying
from tests.harness.services import running_redis

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


def pytest_report_header():
    return f"Memos: {REAL or 'the sandbox (set MEMOS_BIN to test against the real program)'}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_memos") and not REAL:
        pytest.skip("needs real Memos: set MEMOS_BIN")


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.lower() in settings.Settings.model_fields:
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def memos_url():
    """One Memos for the whole run. Each test has users of its own."""

    async def register_admin(url):
        async with aiohttp.ClientSession() as http:
            await User.register(http, url, ADMIN)

    with running_memos() as memos:
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            runner.run(register_admin(memos.url))
        yield memos.url


@pytest.fixture
async def http():
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar()) as session:
        yield session


@pytest.fixture
async def ana(http, memos_url):
    return await User.register(http, memos_url)


@pytest.fixture
async def ben(http, memos_url):
    return await User.register(http, memos_url)


@pytest.fixture
async def admin(http, memos_url):
    return await User(http, memos_url, ADMIN).sign_in()


@pytest.fixture
async def proxy(http, memos_url):
    """Stands between the gateway and Memos. It blocks the change feed, which could hide a fault, unless told."""
    async with proxying(http, memos_url) as running:
        yield running


@pytest.fixture
def redis():
    with running_redis() as server:
        yield server


def pytest_generate_tests(metafunc):
    for marker, setups in (("both_stores", ["memory", "redis"]), ("both_sources", ["mirror", "scan"])):
        if metafunc.definition.get_closest_marker(marker):
            metafunc.parametrize("setup", setups, indirect=True)


@pytest.fixture
def setup(request):
    """The settings that all of a test's gateways have."""
    name = getattr(request, "param", None)
    if name == "redis":
        return {"redis_url": request.getfixturevalue("redis").url}
    return {"mirror_memory_mb": 0} if name == "scan" else {}


@pytest.fixture
async def start(http, proxy, ana, setup):
    """Starts a gateway in this process with the settings given, and gives ana's client for it."""
    async with AsyncExitStack() as stack:

        async def start(**given):
            usual = {"memos_url": proxy.url, "http_port": free_port(), "memos_timezone": "UTC", "rate_limit": 0}
            config = settings.load(usual | setup | given)
            running = await stack.enter_async_context(gateway.running(config))
            await stack.enter_async_context(listening(running, linger=0))
            return Mcp(http, config.http_url, ana.token)

        yield start


@pytest.fixture
async def mcp(start):
    return await start()


@pytest.fixture
async def scanning(start):
    """A gateway without mirrors."""
    return await start(mirror_memory_mb=0)
