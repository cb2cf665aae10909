"""Helm, a Kubernetes API server without nodes, and what a kubelet would make of a container."""

import json
import re
import secrets
import subprocess
import tempfile
import time
from base64 import b64decode
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.harness import programs
from tests.harness.processes import ROOT, free_port, serving

CHART = ROOT / "helm"
_CUSTOM = {
    "monitoring.coreos.com": ["ServiceMonitor", "PrometheusRule"],
    "gateway.networking.k8s.io": ["HTTPRoute"],
}


def call(*command, stdin=""):
    return subprocess.run(list(map(str, command)), input=stdin, capture_output=True, encoding="utf-8", timeout=120)


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@dataclass
class Helm:
    major: int
    kubeconfig: str = "/dev/null"

    def __call__(self, *arguments, values=None):
        given = ["--values", "-"] if values is not None else []
        program = programs.helm(self.major)
        return call(program, *arguments, *given, "--kubeconfig", self.kubeconfig, stdin=json.dumps(values))

    def render(self, values, release="team", namespace="notes"):
        """The manifests, by "Kind/name"."""
        return by_name(succeeded(self("template", release, CHART, "--namespace", namespace, values=values)))


def by_name(text):
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in yaml.safe_load_all(text) if each}


def pod_of(manifest):
    return manifest if manifest["kind"] == "Pod" else manifest["spec"]["template"]


def container_of(manifest):
    (container,) = pod_of(manifest)["spec"]["containers"]
    return container


def process_of(container, manifests):
    """The command and environment, with Secrets read and $(NAME) expanded as Kubernetes does."""
    env = {}

    def expanded(text):
        return re.sub(r"\$\$|\$\((\w+)\)", lambda found: env.get(found[1], found[0]) if found[1] else "$", text)

    for variable in container.get("env", ()):
        if source := variable.get("valueFrom", {}).get("secretKeyRef"):
            env[variable["name"]] = b64decode(manifests[f"Secret/{source['name']}"]["data"][source["key"]]).decode()
        else:
            env[variable["name"]] = expanded(variable["value"])
    return list(map(expanded, container["command"] + container["args"])), env


@dataclass
class Kubernetes:
    kubeconfig: Path

    def kubectl(self, *arguments, manifests=()):
        program = programs.program("kubectl")
        cache = ["--cache-dir", self.kubeconfig.parent / "cache"]
        return call(program, "--kubeconfig", self.kubeconfig, *cache, *arguments, stdin=yaml.safe_dump_all(manifests))

    def get(self, namespace, kinds):
        found = json.loads(succeeded(self.kubectl("get", kinds, "--namespace", namespace, "--output", "json")))
        return {f"{each['kind']}/{each['metadata']['name']}": each for each in found["items"]}

    def create(self, manifests, *options):
        return self.kubectl(
            "create", "--validate=strict", "--warnings-as-errors", "-f", "-", *options, manifests=manifests
        )

    def restricted_namespace(self):
        name = f"n{secrets.token_hex(4)}"
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        succeeded(
            self.create([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}])
        )
        return name


def _definition(group, kind):
    """Makes the server know a kind, and check its metadata. It says nothing of the kind's own fields."""
    plural = f"{kind.lower()}s"
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved, a test"}},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": anything}],
        },
    }


@contextmanager
def running_kubernetes():
    etcd, server = programs.program("etcd"), programs.program("kube-apiserver")
    port, store, peer, token = free_port(), free_port(), free_port(), secrets.token_hex(16)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pem = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        (folder / "key").write_bytes(ec.generate_private_key(ec.SECP256R1()).private_bytes(*pem))
        (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(folder / "apiserver.crt")}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        kubernetes = Kubernetes(folder / "config")
        kubernetes.kubeconfig.touch(0o600)
        kubernetes.kubeconfig.write_text(json.dumps(config))
        etcd_options = {
            "data-dir": folder / "etcd",
            "listen-client-urls": f"http://127.0.0.1:{store}",
            "advertise-client-urls": f"http://127.0.0.1:{store}",
            "listen-peer-urls": f"http://127.0.0.1:{peer}",
        }
        server_options = {
            "etcd-servers": f"http://127.0.0.1:{store}",
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "cert-dir": folder,
            "token-auth-file": folder / "tokens",
            "service-account-key-file": folder / "key",
            "service-account-signing-key-file": folder / "key",
            "service-account-issuer": "https://127.0.0.1",
            "service-cluster-ip-range": "10.96.0.0/16",
            "disable-admission-plugins": "ServiceAccount",  # a dry run makes no account for its pods
        }
        with (
            serving([etcd, *(f"--{key}={value}" for key, value in etcd_options.items())], store),
            serving([server, *(f"--{key}={value}" for key, value in server_options.items())], port) as api,
        ):
            give_up = time.monotonic() + 90
            while kubernetes.kubectl("get", "--raw", "/readyz").returncode:
                assert time.monotonic() < give_up, api.output()
                time.sleep(0.2)
            succeeded(kubernetes.create([_definition(group, kind) for group in _CUSTOM for kind in _CUSTOM[group]]))
            succeeded(kubernetes.kubectl("wait", "--for=condition=Established", "crd", "--all"))
            yield kubernetes
