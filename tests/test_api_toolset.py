"""Toolset `api` gives what Memos' REST API and its own MCP endpoint give."""

import re

import orjson
import pytest

from service.tools.api_table import OPERATIONS
from tests.harness.mcp import Mcp
from tests.harness.memos import User, running_memos

TIMES = {"createTime": "2024-01-01T00:00:00Z", "updateTime": "2024-01-01T00:00:00Z"}
FILE = {"filename": "a.txt", "type": "text/plain"}


def script(prefix, user):
    """Calls of all 20 tools that succeed, in an order in which they do."""
    a, b, file = f"{prefix}-a", f"{prefix}-b", f"{prefix}-f"
    ends = {"memo": {"name": f"memos/{a}"}, "relatedMemo": {"name": f"memos/{b}"}}
    return [
        ("auth_get_current_user", {}),
        ("shortcut_list_shortcuts", {"user": f"users/{user}"}),
        ("memo_create_memo", {"memoId": a, "body": {"content": "один #t <b>", "visibility": "PROTECTED", **TIMES}}),
        ("memo_create_memo", {"memoId": b, "body": {"content": "two", "unknown": 1}}),
        ("memo_get_memo", {"memo": f"memos/{a}"}),
        ("memo_update_memo", {"memo": a, "updateMask": "pinned", "body": {"pinned": True}}),
        ("memo_get_memo", {"memo": f"memos/{a}"}),
        ("memo_create_memo_comment", {"memo": a, "commentId": f"{prefix}-c", "body": {"content": "c"}}),
        ("memo_list_memo_comments", {"memo": a, "pageSize": 5}),
        ("attachment_create_attachment", {"attachmentId": file, "body": FILE | {"content": "YQ=="}}),
        ("memo_set_memo_attachments", {"memo": a, "body": {"attachments": [FILE | {"name": f"attachments/{file}"}]}}),
        ("memo_list_memo_attachments", {"memo": a}),
        ("attachment_get_attachment", {"attachment": f"attachments/{file}"}),
        ("attachment_list_attachments", {}),
        ("memo_set_memo_relations", {"memo": a, "body": {"relations": [ends | {"type": "REFERENCE"}]}}),
        ("memo_list_memo_relations", {"memo": a}),
        (
            "memo_upsert_memo_reaction",
            {"memo": a, "body": {"reaction": {"contentId": f"memos/{a}", "reactionType": "👍"}}},
        ),
        ("memo_list_memo_reactions", {"memo": a}),
        ("memo_delete_memo_reaction", {"memo": a, "reaction": None}),
        ("memo_list_memos", {"filter": f'creator == "users/{user}"', "pageSize": 1, "showDeleted": False}),
        ("attachment_delete_attachment", {"attachment": file}),
        ("memo_delete_memo", {"memo": b, "force": True}),
    ]


async def perform(mcp, steps):
    results, reaction = [], None
    for tool, arguments in steps:
        result = await mcp.raw(
            tool, **{name: reaction if value is None else value for name, value in arguments.items()}
        )
        if tool == "memo_upsert_memo_reaction" and not result.get("isError"):
            reaction = result["structuredContent"]["name"]
        results.append(result)
    return results


async def test_every_tool_works_and_its_writes_show_in_the_notes_tools(start, ana, proxy):
    mcp, steps = await start(toolsets="api,notes"), script(ana.name, ana.name)
    assert (len(OPERATIONS), {tool for tool, _ in steps}) == (20, set(OPERATIONS))
    assert await mcp.found() == []
    results = await perform(mcp, steps)
    for (tool, _), result in zip(steps, results, strict=True):
        assert not result["isError"], (tool, result)
        assert orjson.loads(result["content"][0]["text"]) == result["structuredContent"]
    assert [results[n]["structuredContent"]["pinned"] for n in (4, 6)] == [False, True]
    (hit,) = (await mcp("search", query="один"))["memos"]
    assert (hit["pinned"], hit["comments"], "files" in hit, await mcp.found(query="two")) == (True, 1, False, [])
    proxy.requests.clear()
    for _ in range(2):
        assert await mcp("memo_get_memo", memo=hit["uid"]) == await ana.memo(hit["uid"])
    assert len(proxy.seen("GET /memos/.*")) == 1


async def test_the_gateways_own_rules(start, ana, proxy):
    mcp, (token, revoke) = await start(toolsets="api"), await ana.new_token()
    await mcp.using(token)("auth_get_current_user")
    await revoke()
    await mcp.using(token).fails("unauthorized", "memo_list_memos")
    await mcp.fails("invalid", "memo_list_memos", filter="pinned || true")
    proxy.requests.clear()
    for memo in ("..", "../users", "a/comments", "a:b", "a?b"):
        assert (await mcp.raw("memo_get_memo", memo=memo))["content"][0]["text"].startswith("404 Not Found")
    assert {request.line for request in proxy.requests} <= {"GET /api/v1/auth/me"}


def mistakes(other):
    like = {"reaction": {"contentId": "memos/x-a", "reactionType": "🎉"}}
    return [
        *((tool, {}) for tool, operation in OPERATIONS.items() if "{" in operation.call or operation.body),
        *(
            (tool, {"nothing": 1})
            for tool, operation in OPERATIONS.items()
            if "{" not in operation.call and not operation.body
        ),
        *(
            (tool, {"memo": memo})
            for tool, op in OPERATIONS.items()
            if op.call.count("{memo}") == op.call.count("{") == 1 and not op.body
            for memo in ("nope", "private", "archived", "", "a/b")
        ),
        *(("memo_update_memo", {"memo": memo, "body": {"content": "x"}}) for memo in ("nope", "private", "shared")),
        ("memo_delete_memo", {"memo": "shared"}),
        ("memo_list_memos", {"pageSize": "3"}),
        ("memo_list_memos", {"filter": "nothing == 1"}),
        ("memo_list_memos", {"filter": "tag in []"}),
        ("memo_list_memos", {"orderBy": "size"}),
        ("memo_create_memo", {"body": {}}),
        ("memo_create_memo", {"body": {"content": 1}}),
        ("memo_create_memo", {"body": {"content": "x" * 9000}}),
        ("memo_create_memo", {"memoId": "x-a", "body": {"content": "again"}}),
        ("memo_update_memo", {"memo": "x-a", "body": {"unknown": 1}}),
        ("memo_create_memo_comment", {"memo": "private", "body": {"content": "x"}}),
        ("memo_create_memo_comment", {"memo": "nope", "body": {"content": "x"}}),
        ("memo_set_memo_attachments", {"memo": "shared", "body": {"attachments": []}}),
        ("memo_set_memo_attachments", {"memo": "x-a", "body": {"attachments": [FILE | {"name": "attachments/nope"}]}}),
        ("memo_set_memo_relations", {"memo": "nope", "body": {"relations": []}}),
        ("memo_upsert_memo_reaction", {"memo": "x-a", "body": like}),
        ("memo_upsert_memo_reaction", {"memo": "x-a", "body": like}),
        ("memo_delete_memo_reaction", {"memo": "x-a", "reaction": "999"}),
        ("attachment_create_attachment", {"body": FILE | {"filename": "../a"}}),
        ("attachment_create_attachment", {"body": FILE | {"memo": "memos/shared"}}),
        ("attachment_create_attachment", {"body": FILE | {"memo": "memos/nope"}}),
        ("attachment_get_attachment", {"attachment": "nope"}),
        ("attachment_delete_attachment", {"attachment": "nope"}),
        ("shortcut_list_shortcuts", {"user": other}),
    ]


@pytest.mark.real_memos
async def test_results_and_errors_equal_those_of_memos_own_endpoint(start, http):
    async def outcomes(through_gateway):
        with running_memos() as memos:
            other, user = [await User.register(http, memos.url, name) for name in ("other", "ana")]
            if not (await user.ok("GET", "/instance/profile"))["version"].startswith("0.30"):
                pytest.skip("needs real Memos 0.30, whose endpoint has these tools")
            for uid, visibility in (("private", "PRIVATE"), ("shared", "PUBLIC"), ("archived", "PUBLIC")):
                await other.ok("POST", "/memos", {"content": "x", "visibility": visibility}, memoId=uid)
            await other.change("archived", state="ARCHIVED")
            mcp = Mcp(
                http,
                (await start(memos_url=memos.url, toolsets="api")).url if through_gateway else memos.url,
                user.token,
            )
            listed = {tool["name"]: tool["inputSchema"] for tool in await mcp.tools()}
            shapes = {
                name: (set(schema["properties"]), set(schema.get("required", ()))) for name, schema in listed.items()
            }
            results = await perform(mcp, steps)
            said = [result.get("structuredContent", result["content"][0]["text"]) for result in results]
            dumps = [orjson.dumps(each, option=orjson.OPT_SORT_KEYS).decode() for each in said]
            return shapes, [re.sub(r"20(?!24)\d\d-[\d:T-]+Z", "now", each) for each in dumps]

    steps = script("x", "ana") + mistakes("other")
    (their_shapes, theirs), (our_shapes, ours) = await outcomes(False), await outcomes(True)
    assert our_shapes == their_shapes
    differences = [f"{step}: {a} != {b}" for step, a, b in zip(steps, ours, theirs, strict=True) if a != b]
    assert not differences, "\n".join(differences)
