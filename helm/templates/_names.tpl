{{- define "memos-gateway.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{/* Short enough for the longest suffix, "-dashboard". */}}
{{- define "memos-gateway.fullname" -}}
{{- $name := include "memos-gateway.name" . -}}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) -}}
{{- default $joined .Values.fullnameOverride | replace "." "-" | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{/* Takes the root and a component: gateway, redis or test. */}}
{{- define "memos-gateway.selector" -}}
app.kubernetes.io/name: {{ include "memos-gateway.name" (first .) | quote }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the root, a component and further labels. The chart's own win, as selectors depend on them. */}}
{{- define "memos-gateway.labels" -}}
{{- $root := first . -}}
{{- $labels := include "memos-gateway.selector" (initial .) | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" $root.Chart.AppVersion -}}
{{- $_ := set $labels "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- $_ := set $labels "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_") -}}
{{- include "memos-gateway.strings" (merge $labels (default dict (last .)) (default dict $root.Values.commonLabels)) -}}
{{- end }}

{{/* A number from a values file is a float, which would print as 2.027e+07. */}}
{{- define "memos-gateway.string" -}}
{{- if and (kindIs "float64" .) (eq (floor .) .) }}{{ int64 . }}{{ else }}{{ . }}{{ end -}}
{{- end }}

{{/* A map whose values are all strings, as Kubernetes wants them: --set makes numbers and booleans. */}}
{{- define "memos-gateway.strings" -}}
{{- $strings := dict -}}
{{- range $key, $value := . }}{{ $_ := set $strings $key (include "memos-gateway.string" $value) }}{{ end -}}
{{- toYaml $strings -}}
{{- end }}

{{/* Takes a dict with root, and optionally suffix, component, namespace, labels and annotations. */}}
{{- define "memos-gateway.metadata" -}}
metadata:
  name: {{ print (include "memos-gateway.fullname" .root) (default "" .suffix) | quote }}
  namespace: {{ default .root.Release.Namespace .namespace | quote }}
  labels: {{- include "memos-gateway.labels" (list .root (default "gateway" .component) .labels) | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- include "memos-gateway.strings" . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* The Service's host and port. */}}
{{- define "memos-gateway.address" -}}
{{ include "memos-gateway.fullname" . }}.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}:{{ .Values.service.port }}
{{- end }}
