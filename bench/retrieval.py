"""Recall@5 and MRR of the search tool, on data given by path.

Both files are JSON lines: memos with id, content and createTime; queries with query and relevant, a list of ids.
"""

import argparse
import asyncio
import statistics
from pathlib import Path

import aiohttp
import orjson

from tests.harness.mcp import Mcp
from tests.harness.memos import User, running_memos
from tests.harness.processes import running_gateway


def lines(path):
    return [orjson.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memos", type=Path)
    parser.add_argument("queries", type=Path)
    options = parser.parse_args()
    recalls, reciprocal_ranks = [], []
    async with aiohttp.ClientSession() as http:
        with running_memos() as memos, running_gateway(MEMOS_URL=memos.url, RATE_LIMIT=0) as gateway:
            user = await User.register(http, memos.url)
            ids = {
                await user.add(memo["content"], at=memo.get("createTime")): memo["id"] for memo in lines(options.memos)
            }
            mcp = Mcp(http, gateway.url, user.token)
            for case in lines(options.queries):
                page = await mcp("search", query=case["query"], pageSize=10)
                assert "unranked" not in page, "the mirror was not ready"
                relevant = [ids[hit["uid"]] in case["relevant"] for hit in page["memos"]]
                recalls.append(sum(relevant[:5]) / len(set(case["relevant"])))
                reciprocal_ranks.append(1 / (relevant.index(True) + 1) if any(relevant) else 0)
    print(f"{len(ids):,} memos, {len(recalls):,} queries")
    print(f"Recall@5 {statistics.mean(recalls):.3f}, MRR {statistics.mean(reciprocal_ranks):.3f}")


if __name__ == "__main__":
    asyncio.run(main())
