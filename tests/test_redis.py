"""What is particular to Redis: secrecy, eviction, outages, locks and TLS."""

import asyncio
import datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from cache import EVERYTHING, Slot, redis_store
from cache.redis_store import RedisStore
from tests.harness.mcp import INITIALIZE, SseSession, dependencies, message, metric, tool_call
from tests.harness.processes import GATEWAY, environment, eventually, free_port, run
from tests.harness.services import PASSWORD, running_redis

SLOT = Slot("ana", "key", bytes(32))


@pytest.fixture
def setup(redis):
    return {"redis_url": redis.url}


@pytest.fixture
async def stores(redis):
    first, second = RedisStore(redis.url), RedisStore(redis.url)
    async with first.link.running(10), second.link.running(10):
        yield first, second


def keys(redis, kind):
    return sorted(redis.client.keys(f"*:{kind}:*"))


async def commands_during(redis, work):
    """All that Redis is sent while `work` is awaited."""
    with redis.client.monitor() as monitor:
        await work
        monitor.connection.send_command("PING")  # proves that the monitor itself is alive
        redis.client.echo("end")
        lines = []
        while not lines or b'"ECHO"' not in lines[-1]:
            lines.append(monitor.connection.read_response())
    setup = (b'"PING"', b'"ECHO"', b'"AUTH"', b'"CLIENT"', b"PONG")
    return [line for line in lines if not any(word in line for word in setup)]


async def test_a_hit_is_one_command_and_replicas_share_entries(start, ana, proxy, redis):
    first, second = await start(), await start()
    await ana.add("#a")
    replies = [await first("search"), await first("tags")]
    proxy.requests.clear()

    async def again():
        assert [await second("search"), await second("tags")] == replies

    assert [line.split(b'"')[1] for line in await commands_during(redis, again())] == [b"MGET"] * 2
    assert proxy.seen("GET /memos") == []


async def test_redis_never_sees_a_token_a_name_a_query_or_a_note(start, ana, redis):
    first, second = await start(), await start()

    async def work():
        uid = (await first("create", content="confidential #hush"))["uid"]
        for tool, arguments in (("search", {"query": "confid"}), ("tags", {}), ("get", {"id": uid})):
            await first(tool, **arguments)
        await first("update", id=uid, content="still confidential")
        async with SseSession.open(first) as session:
            assert await session.post(tool_call("create", content="confidential"), second) == 202
            await session.reply()

    sent = b"\n".join(await commands_during(redis, work()))
    assert [kind for kind in (b":entry:", b":mark:", b":lock:", b'"PUBLISH"') if kind not in sent] == []
    assert [secret for secret in (ana.token, ana.name, "confid", "hush") if secret.encode() in sent] == []
    assert b"SCAN" not in sent
    assert all(redis.client.ttl(key) > 0 for key in redis.client.keys("*"))


async def test_an_altered_or_moved_value_is_a_miss(mcp, ana, ben, redis):
    hers, his = await ana.add("hers"), await ben.add("his")
    await mcp.found()
    (her_key,) = keys(redis, "entry")
    await mcp.found(query="nothing")
    await mcp.using(ben.token).found()
    before = await metric(mcp, "memos_gateway_broken_seals_total")
    value = redis.client.get(her_key)
    others = [redis.client.get(key) for key in keys(redis, "entry") if key != her_key]
    for forged in (
        value[:-1] + bytes([value[-1] ^ 1]),
        value[:50],
        b"",
        *(value[:48] + other[48:] for other in others),
    ):
        redis.client.set(her_key, forged)
        assert await mcp.found() == [hers]
    assert await metric(mcp, "memos_gateway_broken_seals_total") - before == 4
    for key in keys(redis, "entry"):
        redis.client.set(key, redis.client.get(key)[:48] + value[48:])
    assert await mcp.using(ben.token).found() == [his]


@pytest.mark.parametrize("kind", ["epoch", "generation", "log"])
async def test_an_evicted_key_brings_nothing_old_back(stores, redis, kind):
    first, second = stores
    old, _ = await first.read(SLOT)
    first.write(SLOT, old, b"old", 60)
    await second.invalidate("ana", ["a"])
    redis.client.delete(*keys(redis, kind))
    await second.invalidate("ana", ["b"])
    assert (await first.read(SLOT))[1] is None
    assert (await first.changes("ana", old))[1] == {EVERYTHING}


async def test_a_full_redis_serves_nothing_stale(mcp, redis):
    assert await mcp.found() == []
    redis.client.config_set("maxmemory", 1)
    uid = (await mcp("create", content="x"))["uid"]
    assert await mcp.found() == [uid]
    redis.client.config_set("maxmemory", 0)
    await eventually(lambda: is_redis(mcp, "ok"))
    assert await mcp.found() == [uid]


async def is_redis(mcp, state):
    return (await dependencies(mcp))["redis"] == state


async def test_without_redis_only_replacing_text_is_refused(start, ana, redis):
    redis.kill()
    mcp = await start()
    assert "result" in await mcp.send(message("initialize", INITIALIZE))
    assert ((await mcp.page("/ready"))[0], await is_redis(mcp, "unavailable")) == (200, True)
    made, doomed = await mcp("create", content="one"), await ana.add("doomed")
    await mcp("update", id=made["uid"], pinned=True)
    await mcp("delete", id=doomed)
    assert await mcp.found(pinned=True) == [made["uid"]]
    change = {"id": made["uid"], "content": "two", "rev": made["rev"]}
    assert "Redis is down" in (await mcp.fails("unavailable", "update", **change))["message"]
    async with SseSession.open(mcp) as session:
        assert await session.post(message("ping"), await start()) == 503
    redis.start()
    await eventually(lambda: is_redis(mcp, "ok"))
    assert (await mcp("update", **change))["previous"] == "one"


async def test_a_lock_is_renewed_while_held_and_lapses_when_abandoned(stores, redis, monkeypatch):
    monkeypatch.setattr(redis_store, "_LEASE_MS", 500)
    first, second = stores
    now = asyncio.get_running_loop().time
    async with first.lock("a", now() + 1):
        (key,) = keys(redis, "lock")
        with pytest.raises(TimeoutError):
            async with second.lock("a", now() + 1.2):
                pass
        redis.client.set(key, "a replica that died", px=400)
    assert redis.client.get(key) == b"a replica that died"
    async with second.lock("a", now() + 5):
        assert redis.client.get(key) != b"a replica that died"


def self_signed(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "redis.pem").write_bytes(certificate.public_bytes(pem) + private)
    return folder / "redis.pem"


async def test_tls_passwords_and_check(start, memos_url, tmp_path):
    async def check(url):
        done = await run([*GATEWAY, "check"], environment(MEMOS_URL=memos_url, REDIS_URL=url))
        assert "only" not in done.stdout + done.stderr, PASSWORD
        return done.returncode, " ".join(done.stdout.splitlines()[-1].split())

    pem, port = self_signed(tmp_path), free_port()
    tls = ["--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"]
    with running_redis(*tls) as redis:
        secure = redis.url.replace("redis:", "rediss:").replace(f"127.0.0.1:{redis.port}", f"localhost:{port}")
        mcp = await start(redis_url=f"{secure}?ssl_ca_certs={pem}")
        await eventually(lambda: is_redis(mcp, "ok"))
        await mcp("search")
        assert keys(redis, "entry")
        assert await check(redis.url) == (0, f"ok Redis 127.0.0.1:{redis.port}/0 takes the gateway's commands")
        redis.client.execute_command("ACL", "SETUSER", "mute", "on", ">pw", "~*", "resetchannels", "+@all")
        for url, cause in [
            (secure, "certificate"),
            (redis.url.replace("tests", "wrong"), "refuses the user name or password"),
            (f"redis://127.0.0.1:{free_port()}", "cannot be reached"),
            (f"redis://mute:pw@127.0.0.1:{redis.port}", "&memos-gateway:*"),
            (redis.url + "99", "no such database"),
        ]:
            status, line = await check(url)
            assert (status, line.startswith("FAIL Redis"), cause in line) == (1, True, True), line
