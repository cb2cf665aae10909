{{/* Refuses values that would install something broken or unsafe, as far as the schema cannot. */}}
{{- define "memos-gateway.checks" -}}
{{- $_ := required "Set memos.url to the address of your Memos, such as --set memos.url=http://memos.memos.svc:5230" .Values.memos.url -}}
{{- $scaling := .Values.autoscaling -}}
{{- if and (gt (int (ternary $scaling.maxReplicas .Values.replicaCount $scaling.enabled)) 1) (not (include "memos-gateway.redis" .)) -}}
{{- fail "Several replicas need Redis: each would have its own cache and locks, and so give stale reads and lose edits. Set redis.enabled=true or redis.external.url, or use replicaCount=1 without autoscaling." -}}
{{- end -}}
{{- if and $scaling.enabled (gt (int $scaling.minReplicas) (int $scaling.maxReplicas)) -}}
{{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas." -}}
{{- end -}}
{{- if and $scaling.enabled (not (or (dig "requests" "cpu" "" .Values.resources) (dig "limits" "cpu" "" .Values.resources))) -}}
{{- fail "autoscaling needs resources.requests.cpu." -}}
{{- end -}}
{{- with .Values.redis.external -}}
{{- if and .url .existingSecret }}{{ fail "Give redis.external.url or redis.external.existingSecret, not both." }}{{ end -}}
{{- if regexMatch "://[^/]*:.*@" .url -}}
{{- fail "redis.external.url holds a password, which anyone who can see the pods could read. Put the password in a Secret and name that in redis.existingSecret." -}}
{{- end -}}
{{- end -}}
{{- with dig "limits" "memory" "" .Values.resources -}}
{{- $least := add $.Values.gateway.mirrorMemoryMb 192 -}}
{{- if lt (int64 (include "memos-gateway.mebibytes" .)) $least -}}
{{- fail (printf "resources.limits.memory is too small for gateway.mirrorMemoryMb: it needs %dMi or more, or a smaller mirror." $least) -}}
{{- end -}}
{{- end -}}
{{- $taken := list "REDIS_URL" "REDIS_PASSWORD" -}}
{{- range include "memos-gateway.env" . | fromYamlArray }}{{ $taken = append $taken .name }}{{ end -}}
{{- range .Values.extraEnv -}}
{{- if has .name $taken }}{{ fail (printf "extraEnv sets %s. Use its value under memos, gateway or redis." .name) }}{{ end -}}
{{- end -}}
{{- if and .Values.ingress.enabled (not .Values.ingress.host) }}{{ fail "ingress.enabled needs ingress.host." }}{{ end -}}
{{- if and .Values.httpRoute.enabled (not .Values.httpRoute.parentRefs) }}{{ fail "httpRoute.enabled needs httpRoute.parentRefs." }}{{ end -}}
{{- if and .Values.prometheusRule.enabled (not .Values.serviceMonitor.enabled) (not .Values.prometheusRule.selector) -}}
{{- fail "prometheusRule.enabled needs serviceMonitor.enabled, or a prometheusRule.selector that matches how you scrape the pods." -}}
{{- end -}}
{{- end }}
