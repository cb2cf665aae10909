"""The chart against a real Kubernetes API server. No pod runs there."""

import pytest
import yaml

from tests.deploy.test_librechat import rejected_by_librechat
from tests.deploy.values import COMBINATIONS, URL
from tests.harness.kubernetes import CHART, Helm, container_of, pod_of, running_kubernetes, succeeded

KINDS = "deploy,svc,secret,cm,sa,pdb,hpa,ingress,netpol,servicemonitors,prometheusrules,httproutes"


@pytest.fixture(scope="module")
def kubernetes():
    with running_kubernetes() as running:
        yield running


def as_pod(deployment):
    """The profile is enforced on pods, which a controller would make."""
    metadata = pod_of(deployment)["metadata"] | {key: deployment["metadata"][key] for key in ("name", "namespace")}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_of(deployment)["spec"]}


@pytest.mark.parametrize("major", [3, 4])
@pytest.mark.parametrize("name", COMBINATIONS)
def test_the_server_takes_each_combination_without_a_warning(kubernetes, major, name):
    manifests = list(Helm(major).render(COMBINATIONS[name], namespace=kubernetes.restricted_namespace()).values())
    pods = [as_pod(each) for each in manifests if each["kind"] == "Deployment"]
    made = succeeded(kubernetes.create(manifests + pods, "--dry-run=server"))
    assert made.count("created") == len(manifests + pods)


def test_that_namespace_refuses_a_laxer_pod_and_an_unknown_field(kubernetes):
    manifests = Helm(4).render(URL, namespace=kubernetes.restricted_namespace())
    pod = as_pod(manifests["Deployment/team-memos-gateway"])
    container_of(pod)["securityContext"]["capabilities"] = {}
    assert "violates PodSecurity" in kubernetes.create([pod]).stderr
    container_of(pod)["livenessprobe"] = {}
    assert "unknown field" in kubernetes.create([pod]).stderr


@pytest.mark.parametrize("major", [3, 4])
def test_install_upgrade_and_uninstall(kubernetes, major):
    namespace = kubernetes.restricted_namespace()

    def helm(*arguments, **values):
        done = Helm(major, kubernetes.kubeconfig)(*arguments, "--namespace", namespace, **values)
        assert "PodSecurity" not in done.stderr
        return succeeded(done)

    def redis():
        found = kubernetes.get(namespace, "secret,deploy")
        return found["Secret/team-memos-gateway-redis"]["data"], pod_of(found["Deployment/team-memos-gateway-redis"])

    notes = helm("install", "team", CHART, "--set", "memos.url=http://memos:5230")
    config = yaml.safe_load(notes[notes.index("mcpSettings:") :])
    address = f"team-memos-gateway.{namespace}.svc.cluster.local:3000"
    assert config["mcpServers"]["memos"]["url"] == f"http://{address}/mcp"
    assert config["mcpSettings"]["allowedAddresses"] == [address]
    assert rejected_by_librechat(config) == []

    before = redis()
    helm("upgrade", "team", CHART, values=URL | {"replicaCount": 3, "gateway": {"readOnly": True}})
    assert kubernetes.get(namespace, "deploy")["Deployment/team-memos-gateway"]["spec"]["replicas"] == 3
    for _ in range(2):
        helm("upgrade", "team", CHART, values=URL | {"autoscaling": {"enabled": True}})
        assert kubernetes.get(namespace, "deploy")["Deployment/team-memos-gateway"]["spec"]["replicas"] == 3
    assert redis() == before

    for values in (COMBINATIONS["alone"], COMBINATIONS["everything"]):
        helm("upgrade", "team", CHART, values=values)
    assert "HorizontalPodAutoscaler/team-memos-gateway" in kubernetes.get(namespace, KINDS)
    helm("uninstall", "team")
    assert kubernetes.get(namespace, KINDS) == {}
