"""`memos-gateway check`: tries each thing that the gateway needs, changes no memo, and says what to fix."""

from contextlib import aclosing

from cache import StoreDownError
from service.caller import clean_token
from service.errors import GatewayError
from service.memos import feed
from service.memos.deadline import Deadline
from service.memos.faults import SUPPORTED, NotMemosError, RefusedError
from service.memos.filters import Listing
from service.memos.instance import TOO_OLD, Instance
from service.memos.reader import Reader
from service.settings import Settings


def say(verdict: str, subject: str, text: str) -> None:
    print(f"{verdict:<5} {subject:<10} {text}", flush=True)


async def _version(instance: Instance, deadline: Deadline) -> str:
    try:
        return (await instance.profile(deadline)).version
    except NotMemosError as stranger:
        raise await instance.unusable(stranger.cause, deadline) from None
    except RefusedError:
        raise await instance.unusable(TOO_OLD, deadline) from None


async def _check_feed(instance: Instance, token: str) -> None:
    try:
        async with aclosing(feed.follow(instance.client, token)) as bursts:
            await anext(bursts)
        say("ok", "feed", "edits made in Memos show at once")
    except feed.FeedError as error:
        advice = "Let /api/v1/sse through any proxy unbuffered; until then, edits made in Memos show within CACHE_TTL."
        say("warn", "feed", f"{error}. {advice}")


async def _check_memos(settings: Settings) -> bool:
    instance = Instance(settings.memos_url)
    deadline = Deadline(settings.timeout)
    subject = "URL"
    try:
        say("ok", subject, f"{settings.memos_url} is Memos {await _version(instance, deadline)} ({SUPPORTED})")
        say("ok", "links", f"replies link to {settings.memos_public_url or await instance.site(deadline)}")
        say("ok", "time zone", str(settings.memos_timezone))
        subject = "token"
        token = clean_token(settings.memos_token)
        if token is None:
            say("skip", subject, "MEMOS_TOKEN is not set. stdio needs it; set it to test search, limits and feed.")
            return True
        user = await instance.whose(token, deadline)
        say("ok", subject, f"belongs to {user}")
        subject = "search"
        await Reader(instance, token, user, deadline).page(Listing(user, first=0), 1)
        say("ok", subject, "Memos takes the gateway's filters")
        if not instance.typed_times:
            say("warn", "version", "Before 0.30, Memos can bring back a token that is revoked while in use. Upgrade.")
        subject = "limits"
        say("ok", subject, f"a memo holds {await instance.size_limit(token, deadline):,} bytes")
        await _check_feed(instance, token)
    except GatewayError as error:
        say("FAIL", subject, error.message)
        return False
    finally:
        await instance.client.close()
    return True


async def _check_redis(url: str, place: str) -> bool:
    from cache.redis_store import RedisStore

    store = RedisStore(url)
    async with store.link.running(wait=5):
        try:
            await store.invalidate("", ())  # as no user's name is empty, this only tries a script
            await store.link.call("PUBLISH", "memos-gateway:check", "")
        except StoreDownError:
            say("FAIL", "Redis", f"REDIS_URL names {place}, and {store.link.problem}.")
            return False
    say("ok", "Redis", f"{place} takes the gateway's commands")
    return True


async def run(settings: Settings) -> int:
    """The exit status: 0 if all that could be tried works."""
    good = await _check_memos(settings)
    if settings.redis_url:
        good &= await _check_redis(settings.redis_url, settings.redis_place)
    return 0 if good else 1
