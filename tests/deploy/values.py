"""Sets of chart values that must install."""

URL = {"memos": {"url": "http://memos.notes.svc:5230"}}
_PEER = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "librechat"}}}
_ON = {"enabled": True}

COMBINATIONS = {
    "default": URL,
    "alone": URL | {"replicaCount": 1, "redis": {"enabled": False}, "podDisruptionBudget": {"enabled": False}},
    "external": URL
    | {
        "redis": {"external": {"url": "rediss://notes@redis.example.org:6380/2"}, "existingSecret": "redis"},
        "networkPolicy": _ON,
    },
    "secret_url": URL | {"redis": {"enabled": False, "external": {"existingSecret": "redis"}}, "replicaCount": 3},
    "route": URL
    | {
        "httpRoute": _ON | {"parentRefs": [{"name": "edge", "namespace": "edge"}], "hostnames": ["mcp.example.org"]},
        "serviceAccount": {"create": False},
        "fullnameOverride": "x" * 70,
        "podSecurityContext": {"runAsUser": None, "runAsGroup": None},
    },
    "as_typed": URL
    | dict.fromkeys(["extraEnv", "commonLabels", "podLabels", "extraVolumes", "extraVolumeMounts"])
    | {
        "image": {"tag": 1234567},
        "podAnnotations": {"build": 20270102},
        "nodeSelector": {"spot": True},
        "gateway": {"cacheTtl": "0.5", "tagScope": None},
        "resources": {"limits": {"cpu": "200m"}, "requests": None},
        "redis": {"resources": None},
        "networkPolicy": _ON | {"from": None, "egress": None},
        "service": {"type": "NodePort", "nodePort": 30300},
    },
    "everything": {
        "memos": {
            "url": "https://notes.example.org/team",
            "publicUrl": "https://notes.example.org",
            "timezone": "Europe/Berlin",
            "defaultVisibility": "protected",
            "fetchTimeout": 1_200_000,
            "ca": {"existingSecret": "authority"},
        },
        "gateway": {
            "httpPort": 8080,
            "cacheTtl": 0.5,
            "mirrorMemoryMb": 1024,
            "rateLimit": 2_000_000,
            "toolsets": ["notes", "books"],
            "readOnly": True,
            "tagScope": ["#work", "日記"],
            "corsOrigin": ["https://chat.example.org"],
            "logLevel": "warn",
        },
        "image": {"repository": "registry.example.org:5000/memos-gateway", "digest": "sha256:" + "0" * 64},
        "imagePullSecrets": [{"name": "registry"}],
        "redis": {"existingSecret": "redis", "existingSecretKey": "redis-password", "maxMemoryMb": 256},
        "resources": {"limits": {"memory": "2.5Gi"}},
        "autoscaling": _ON | {"minReplicas": 1},
        "podDisruptionBudget": {"maxUnavailable": "50%"},
        "service": {"port": 80, "annotations": {"prometheus.io/scrape": True}},
        "ingress": _ON | {"className": "nginx", "host": "mcp.example.org", "tlsSecretName": "tls"},
        "networkPolicy": _ON | {"from": [_PEER], "egress": [{"ports": [{"port": 443}]}]},
        "serviceMonitor": _ON | {"labels": {"release": "monitoring"}},
        "prometheusRule": _ON | {"runbookUrl": "https://wiki.example.org/runbook"},
        "dashboard": _ON | {"labels": {"grafana_dashboard": 1}, "annotations": {"grafana_folder": "MCP"}},
        "test": {"existingSecret": "token"},
        "serviceAccount": {"name": "notes", "annotations": {"team": "notes"}},
        "topologySpreadConstraints": [{"topologyKey": "rack", "maxSkew": 2, "whenUnsatisfiable": "DoNotSchedule"}],
        "nodeSelector": {"pool": "apps"},
        "tolerations": [{"key": "apps", "operator": "Exists"}],
        "podAnnotations": {"sidecar.istio.io/inject": False},
        "podLabels": {"app.kubernetes.io/component": "would break the selector", "tier": "mcp"},
        "commonLabels": {"cost-centre": 42},
        "extraEnv": [{"name": "MALLOC_ARENA_MAX", "value": "2"}],
        "extraVolumes": [{"name": "scratch", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "scratch", "mountPath": "/scratch"}],
    },
}
