{{/* Refuses values that would install something broken or unsafe, as far as the schema cannot. */}}
{{- define "memos-gateway.checks" -}}
{{- $_ := required "Set memos.url to the address of your Memos, such as --set memos.url=http://memos.memos.svc:5230" .Values.memos.url -}}
{{- range $name, $url := pick .Values.memos "url" "publicUrl" -}}
{{- if not (regexMatch `^(https?://[^\s@/]+(/\S*)?)?$` $url) -}}
{{- fail (printf "memos.%s must start with http:// or https://, and hold no space, user name or password." $name) -}}
{{- end -}}
{{- end -}}
{{- range list .Values.image .Values.redis.image -}}
{{- if regexMatch `:[^/]*$|@` .repository }}{{ fail (printf "The repository %s has a tag or digest. Give that as `tag` or `digest`." .repository) }}{{ end -}}
{{- end -}}
{{- if not (or .Values.redis.image.tag .Values.redis.image.digest) }}{{ fail "redis.image needs a tag or a digest." }}{{ end -}}
{{- if regexMatch "^[0-9]" (include "memos-gateway.fullname" .) }}{{ fail "A Service's name must start with a letter. Use another release name, or fullnameOverride." }}{{ end -}}
{{- $scaling := .Values.autoscaling -}}
{{- if and (gt (int (ternary $scaling.maxReplicas .Values.replicaCount $scaling.enabled)) 1) (not (include "memos-gateway.redis" .)) -}}
{{- fail "Several replicas need Redis: each would have its own cache and locks, and so give stale reads and lose edits. Set redis.enabled=true or redis.external.url, or use replicaCount=1 without autoscaling." -}}
{{- end -}}
{{- if and $scaling.enabled (gt (int $scaling.minReplicas) (int $scaling.maxReplicas)) -}}
{{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas." -}}
{{- end -}}
{{- with .Values.redis.external -}}
{{- if and .url .existingSecret }}{{ fail "Give redis.external.url or redis.external.existingSecret, not both." }}{{ end -}}
{{- if regexMatch "(?i)://[^/]*:.*@|[?&]password=" .url -}}
{{- fail "redis.external.url holds a password, which anyone who can see the pods could read. Put the password in a Secret and name that in redis.existingSecret." -}}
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
