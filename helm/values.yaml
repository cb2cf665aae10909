memos:
  # Required: where the pods reach Memos.
  url: ""
  # Where people's browsers reach Memos, for the links in replies. Default: Memos' instance URL, else the above.
  publicUrl: ""
  # The IANA zone in which "today" is read, for callers without an X-Timezone header.
  timezone: UTC
  defaultVisibility: PRIVATE
  # Milliseconds for a whole call. The pods' grace period follows from it.
  fetchTimeout: 30000
  # A Secret with the certificate of Memos' private authority. It replaces the public authorities.
  ca:
    existingSecret: ""
    key: ca.crt

# docs/settings.md explains these, under their names in the environment.
gateway:
  # "::" on an IPv6 cluster.
  httpHost: 0.0.0.0
  httpPort: 3000
  cacheTtl: 60
  mirrorMemoryMb: 256
  rateLimit: 600
  toolsets: [notes]
  readOnly: false
  tagScope: []
  corsOrigin: []
  logLevel: info

# No image is published: build the Dockerfile, push it, and name it here.
image:
  repository: memos-gateway
  # Default: the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# More than one needs Redis. Ignored while autoscaling is on.
replicaCount: 2

redis:
  # Runs one Redis that keeps nothing on disk.
  enabled: true
  # A Secret with the password, of this Redis or the external one. Without it, the bundled Redis gets a random
  # password that upgrades keep. Tools that only render the chart, such as Argo CD, need it set.
  existingSecret: ""
  existingSecretKey: password
  # Another Redis. Naming one turns the bundled one off.
  external:
    # redis://[user@]host:port/database or rediss://..., without a password.
    url: ""
    # Or a Secret with the whole URL.
    existingSecret: ""
    existingSecretKey: url
  image:
    repository: redis
    tag: 7.4-alpine
    digest: ""
    pullPolicy: IfNotPresent
  port: 6379
  maxMemoryMb: 64
  # What is not given here is a request of 20m CPU, and memory that follows from maxMemoryMb.
  resources: {}
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 999
    runAsGroup: 999
    seccompProfile:
      type: RuntimeDefault
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Memory that is not given here follows from gateway.mirrorMemoryMb: 192Mi more as the request, and 1Gi more as the
# limit, which leaves room for four of the largest uploads at once.
# The CPU request is 250m, unless you give one or a limit. A replica can use about one core.
resources: {}

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  targetCPUUtilizationPercentage: 80
  # A new replica must build its own mirrors, so replicas are given up slowly.
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Seconds for which an ending pod goes on serving, while it is taken out of the Service.
drainSeconds: 5

service:
  type: ClusterIP
  port: 3000
  # nodePort: 30300
  annotations: {}
clusterDomain: cluster.local

# Either one exposes /mcp and /sse, and nothing else.
ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecretName: ""
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 42m
httpRoute:
  enabled: false
  parentRefs: []
  hostnames: []
  annotations: {}

# Lets only this namespace and those in `from` reach the gateway, and only the gateway reach the bundled Redis.
networkPolicy:
  enabled: false
  # NetworkPolicy peers: LibreChat, the ingress controller, Prometheus.
  from: []
  # With any rules here, which must cover Memos, the gateway reaches only those, DNS and the bundled Redis.
  egress: []

# These two need the Prometheus Operator, which may select them by their labels.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  relabelings: []
  metricRelabelings: []
prometheusRule:
  enabled: false
  labels: {}
  # The label matchers that find the pods' series. Default: those that the ServiceMonitor gives.
  selector: ""
  # Where you serve docs/runbook.md, which turns each alert's runbook entry into a link.
  runbookUrl: ""

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  # Default: the release's.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

# With a Secret that holds a Memos token, `helm test` calls a read-only tool with that, and not a made-up one.
test:
  existingSecret: ""
  existingSecretKey: token

# Neither Memos nor Redis can fail these.
startupProbe:
  httpGet: {path: /ready, port: http}
  periodSeconds: 1
  failureThreshold: 90
readinessProbe:
  httpGet: {path: /ready, port: http}
  periodSeconds: 5
  timeoutSeconds: 3
livenessProbe:
  httpGet: {path: /health, port: http}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile:
    type: RuntimeDefault
# For every container.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

serviceAccount:
  create: true
  # Default: the release's full name.
  name: ""
  annotations: {}

# Default: spread over nodes and zones where that is possible.
topologySpreadConstraints: []
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
podAnnotations: {}
podLabels: {}
commonLabels: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
nameOverride: ""
fullnameOverride: ""
