"""What the chart renders, and what it refuses to."""

import json

import pytest
import yaml

from service import __version__, settings
from tests.deploy.values import COMBINATIONS, URL
from tests.harness.kubernetes import CHART, Helm, container_of, pod_of, process_of, succeeded

GATEWAY = "Deployment/team-memos-gateway"


@pytest.fixture(params=[3, 4])
def helm(request):
    return Helm(request.param)


@pytest.fixture(scope="module")
def everything():
    return Helm(4).render(COMBINATIONS["everything"])


def selected(selector, manifests):
    pods = {name: pod_of(each) for name, each in manifests.items() if each["kind"] in ("Pod", "Deployment")}
    return [name for name, pod in pods.items() if selector.items() <= pod["metadata"]["labels"].items()]


def test_the_chart_has_the_programs_version():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert (chart["version"], chart["appVersion"]) == (__version__, __version__)


def test_lint(helm):
    for values in ({}, *COMBINATIONS.values()):
        assert "0 chart(s) failed" in succeeded(helm("lint", "--strict", CHART, values=values))


def test_defaults(helm):
    manifests = helm.render(URL)
    ours = ["Deployment", "PodDisruptionBudget", "Service", "ServiceAccount"]
    assert set(manifests) == {
        *(f"{kind}/team-memos-gateway" for kind in ours),
        *(f"{kind}/team-memos-gateway-redis" for kind in ("Deployment", "Secret", "Service")),
        "Pod/team-memos-gateway-test",
    }
    spec, container = manifests[GATEWAY]["spec"], container_of(manifests[GATEWAY])
    assert (spec["replicas"], spec["strategy"]["rollingUpdate"]["maxUnavailable"]) == (2, 0)
    assert container["securityContext"]["readOnlyRootFilesystem"] is True
    assert container["resources"] == {"requests": {"cpu": "250m", "memory": "448Mi"}, "limits": {"memory": "1280Mi"}}
    assert spec["template"]["spec"]["terminationGracePeriodSeconds"] > 5 + 2 * 32
    _, env = process_of(container, manifests)
    password = env["REDIS_PASSWORD"]
    assert (len(password), password in json.dumps(manifests)) == (40, False)
    assert password != process_of(container, helm.render(URL))[1]["REDIS_PASSWORD"]


def test_the_charts_defaults_are_the_programs():
    manifests = Helm(4).render(COMBINATIONS["alone"])
    _, env = process_of(container_of(manifests[GATEWAY]), manifests)
    usual = {"memos_url": URL["memos"]["url"], "memos_timezone": "UTC", "http_host": "0.0.0.0"}
    assert settings.load({name.lower(): value for name, value in env.items()}) == settings.load(usual)
    assert manifests[GATEWAY]["spec"]["strategy"] == {"type": "Recreate"}


def test_each_setting_has_a_value(everything):
    secret = {"Secret/redis": {"data": {"redis-password": "eA=="}}}
    _, env = process_of(container_of(everything[GATEWAY]), secret)
    given = {name.lower(): value for name, value in env.items() if name.lower() in settings.Settings.model_fields}
    assert set(settings.Settings.model_fields) - set(given) == {"memos_token"}
    config = settings.load(given)
    assert (config.rate_limit, config.cache_ttl, config.tag_scope) == (2_000_000, 0.5, ("work", "日記"))


def test_whole_numbers_stay_whole(helm):
    pod = pod_of(helm.render(COMBINATIONS["as_typed"])[GATEWAY])
    assert (pod["spec"]["containers"][0]["image"], pod["metadata"]["annotations"]["build"]) == (
        "memos-gateway:1234567",
        "20270102",
    )


def test_selectors_pick_the_right_pods(everything):
    redis, specs = f"{GATEWAY}-redis", {name: each.get("spec") for name, each in everything.items()}
    for selector, wanted in (
        (specs[GATEWAY]["selector"]["matchLabels"], GATEWAY),
        (specs["Service/team-memos-gateway"]["selector"], GATEWAY),
        (specs["PodDisruptionBudget/team-memos-gateway"]["selector"]["matchLabels"], GATEWAY),
        (specs[GATEWAY]["template"]["spec"]["topologySpreadConstraints"][0]["labelSelector"]["matchLabels"], GATEWAY),
        (specs["NetworkPolicy/team-memos-gateway"]["podSelector"]["matchLabels"], GATEWAY),
        (specs["NetworkPolicy/team-memos-gateway"]["egress"][1]["to"][0]["podSelector"]["matchLabels"], redis),
        (
            specs["NetworkPolicy/team-memos-gateway-redis"]["ingress"][0]["from"][0]["podSelector"]["matchLabels"],
            GATEWAY,
        ),
        (specs["NetworkPolicy/team-memos-gateway-redis"]["podSelector"]["matchLabels"], redis),
        (specs["Service/team-memos-gateway-redis"]["selector"], redis),
    ):
        assert selected(selector, everything) == [wanted]
    assert "replicas" not in specs[GATEWAY]
    assert specs["NetworkPolicy/team-memos-gateway"]["ingress"][0]["ports"] == [{"port": 8080}]


def test_monitoring(everything):
    monitor, service = everything["ServiceMonitor/team-memos-gateway"]["spec"], everything["Service/team-memos-gateway"]
    wanted = monitor["selector"]["matchLabels"].items()
    services = [each for each in everything.values() if each["kind"] == "Service"]
    assert [each for each in services if wanted <= each["metadata"]["labels"].items()] == [service]
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    for rule in everything["PrometheusRule/team-memos-gateway"]["spec"]["groups"][0]["rules"]:
        assert rule["expr"].count("{") == rule["expr"].count('{job="team-memos-gateway", namespace="notes"') > 0
        assert rule["annotations"]["runbook_url"] == f"https://wiki.example.org/runbook#{rule['alert'].lower()}"
    dashboard = everything["ConfigMap/team-memos-gateway-dashboard"]
    assert dashboard["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert dashboard["data"]["memos-gateway.json"] == (CHART / "files/dashboard.json").read_text()


def test_only_the_mcp_paths_are_exposed(everything):
    (rule,) = everything["Ingress/team-memos-gateway"]["spec"]["rules"]
    assert [path["path"] for path in rule["http"]["paths"]] == ["/mcp", "/sse"]
    rules = Helm(4).render(COMBINATIONS["route"])["HTTPRoute/" + "x" * 53]["spec"]["rules"]
    routed = {match["path"]["value"]: rule["timeouts"]["request"] for rule in rules for match in rule["matches"]}
    assert routed == {"/mcp": "60s", "/sse": "0s"}


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"limits": {"memory": "1G"}}, ("448Mi", "1G")),
        ({"limits": {"memory": 470_000_000}}, ("448Mi", 470_000_000)),
        ({"requests": {"memory": "2Gi"}}, ("2Gi", "2049Mi")),
    ],
)
def test_memory_that_is_not_given_fits_what_is(given, wanted):
    resources = container_of(Helm(4).render(URL | {"resources": given})[GATEWAY])["resources"]
    assert (resources["requests"]["memory"], resources["limits"]["memory"]) == wanted


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"memos": {}}, "Set memos.url"),
        ({"memos": {"url": "memos:5230"}}, "memos.url must start with http://"),
        ({"image": {"repository": "registry:5000/gateway:1"}}, "has a tag"),
        ({"redis": {"image": {"tag": ""}}}, "needs a tag"),
        ({"fullnameOverride": "1team"}, "start with a letter"),
        ({"redis": {"external": {"url": "redis://redis/0?password=x"}}}, "holds a password"),
        ({"redis": {"resources": {"limits": {"memory": "32Mi"}}}}, "redis.resources.limits.memory is too small"),
        ({"resources": {"requests": {"memory": "2Gi"}, "limits": {"memory": "1Gi"}}}, "needs 2048Mi"),
        ({"memos": {"url": "http://ana:secret@memos"}}, "url"),
        ({"replicas": 3}, "replicas"),
        ({"redis": {"enabled": False}}, "Several replicas need Redis"),
        ({"redis": {"enabled": False}, "gateway": {"cacheTtl": 0}}, "Several replicas need Redis"),
        ({"redis": {"enabled": False}, "replicaCount": 1, "autoscaling": {"enabled": True}}, "Several replicas"),
        ({"redis": {"external": {"url": "redis://:secret@redis"}}}, "holds a password"),
        ({"redis": {"external": {"url": "redis://redis", "existingSecret": "redis"}}}, "not both"),
        ({"autoscaling": {"enabled": True, "minReplicas": 9}}, "minReplicas is above"),
        ({"resources": {"limits": {"memory": "256Mi"}}}, "needs 448Mi"),
        ({"resources": {"limits": {"memory": "1Gi"}}, "gateway": {"mirrorMemoryMb": 1024}}, "needs 1216Mi"),
        ({"extraEnv": [{"name": "MIRROR_MEMORY_MB", "value": "4096"}]}, "extraEnv sets MIRROR_MEMORY_MB"),
        ({"ingress": {"enabled": True}}, "ingress.host"),
        ({"httpRoute": {"enabled": True}}, "parentRefs"),
        ({"prometheusRule": {"enabled": True}}, "serviceMonitor.enabled"),
        ({"gateway": {"toolsets": ["note"]}}, "toolsets"),
    ],
)
def test_refusals(helm, values, said):
    done = helm("template", CHART, values=URL | values)
    assert (done.returncode, said in done.stderr) == (1, True), done.stderr
