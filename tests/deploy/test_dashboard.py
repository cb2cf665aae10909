"""The Grafana dashboard: its form, and its queries against a real Prometheus."""

import asyncio
import itertools
import json
import math
import re

from helm import dashboard
from tests.harness.cluster import load, running_cluster
from tests.harness.processes import eventually
from tests.harness.services import running_prometheus

BOARD = json.loads(dashboard.PATH.read_text(encoding="utf-8"))
PANELS = [panel for panel in BOARD["panels"] if panel["type"] != "row"]
CHOSEN = {"$job": "memos-gateway", "$namespace": ".*", "$instance": ".+", "$__rate_interval": "1m", "$__range": "3h"}
QUERIES = [(panel["title"], target) for panel in PANELS for target in panel["targets"]]


def test_the_file_is_current():
    assert dashboard.PATH.read_text(encoding="utf-8") == dashboard.text(), "run python3 dev.py generate"


def test_grafanas_rules_for_dashboards():
    assert [variable["name"] for variable in BOARD["templating"]["list"]] == [
        "datasource",
        "job",
        "namespace",
        "instance",
    ]
    assert BOARD["editable"] is False
    assert len({panel["title"] for panel in PANELS if panel["description"]}) == len(PANELS)
    assert {panel["datasource"]["uid"] for panel in PANELS} == {"${datasource}"}
    for _, target in QUERIES:
        query = target["expr"]
        assert query.count("{") == query.count('{job=~"$job", instance=~"$instance"') > 0, query
        assert set(re.findall(r"\[(.*?)\]", query)) <= {"$__rate_interval", "$__range"}, query
        assert not re.search(r"(?<!rate\()(?<!increase\()\b\w+_(total|count|bucket)\{", query), query
    cells = [
        cell
        for at in (panel["gridPos"] for panel in BOARD["panels"])
        for cell in itertools.product(range(at["x"], at["x"] + at["w"]), range(at["y"], at["y"] + at["h"]))
    ]
    assert len(set(cells)) == len(cells) == 24 * (max(y for _, y in cells) + 1), "no overlap and no hole"


async def test_every_query_has_data_from_two_replicas_under_traffic(http):
    async with running_cluster(proxied=False, CACHE_TTL=2) as cluster:
        user = await cluster.user()
        mcp, uid = cluster.client(user.token), await user.add("## Log\nat 0\n\n#log")

        async def traffic():
            await mcp("edit", id=uid, action="section", find="Log", text=f"at {asyncio.get_running_loop().time()}")
            for tool, arguments in (("search", {"query": "log"}), ("get", {"id": uid}), ("tags", {})) * 2:
                await mcp(tool, **arguments)
            await mcp.fails("not_found", "get", id="missing")
            await asyncio.sleep(0.1)

        with running_prometheus([replica.url for replica in cluster.replicas]) as prometheus:

            async def ask(query):
                for name, value in CHOSEN.items():
                    query = query.replace(name, value)
                async with http.get(f"{prometheus.url}/api/v1/query", params={"query": query}) as response:
                    assert response.status in (200, 503), await response.text()
                    rows = (await response.json())["data"]["result"] if response.status == 200 else []
                return [
                    (row["metric"], float(row["value"][1])) for row in rows if not math.isnan(float(row["value"][1]))
                ]

            async def both_scraped():
                return len(await ask("count_over_time(up[1m]) > 1")) == 2

            await eventually(both_scraped, 30)
            async with load(traffic):
                await asyncio.sleep(5)
            answers = [(title, target["legendFormat"], await ask(target["expr"])) for title, target in QUERIES]
            for variable in BOARD["templating"]["list"][1:]:
                series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
                assert len({labels.get(label) for labels, _ in await ask(series)}) == 1 + (label == "instance")

    assert [title for title, _, rows in answers if not rows] == []
    for title, legend, rows in answers:
        assert all(set(re.findall(r"\{\{(\w+)\}\}", legend)) == set(labels) for labels, _ in rows), title
    first = {title: [value for _, value in rows] for title, _, rows in reversed(answers)}
    assert [first[title] for title in ("Replicas up", "Faults", "Active users", "Redis up")] == [[2], [0], [1], [1, 1]]
    assert 0 < first["Cache hits"][0] < 1
    assert [rate > 0 for rate in first["Calls by replica"]] == [True, True]
