# Prometheus rules for a scrape job named memos-gateway. The chart puts its own matchers in place of that one.
groups:
  - name: memos-gateway
    rules:
      - alert: MemosGatewayDown
        expr: |
          sum by (job, namespace) (up{job="memos-gateway"}) == 0
          or absent(up{job="memos-gateway"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of memos-gateway is up.
          runbook: docs/runbook.md#memosgatewaydown

      - alert: MemosGatewayReplicaDown
        expr: |
          avg_over_time(up{job="memos-gateway"}[15m]) < 0.8
          and on (job, namespace) sum by (job, namespace) (up{job="memos-gateway"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The replica {{ $labels.instance }} is down or keeps restarting."
          runbook: docs/runbook.md#memosgatewayreplicadown

      # The objective is that 99% of tool calls do not fail by the fault of Memos, Redis or the gateway.
      # These two fire when that budget burns 14.4 and 6 times too fast. A team's traffic is thin, so they take ten failures.
      - alert: MemosGatewayCallsFailing
        expr: |
          sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[1h]))
            / sum by (job, namespace) (increase(memos_gateway_tool_calls_total{job="memos-gateway"}[1h])) > 0.144
          and sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[5m]))
            / sum by (job, namespace) (increase(memos_gateway_tool_calls_total{job="memos-gateway"}[5m])) > 0.144
          and sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[1h])) >= 10
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the tool calls in 1h failed through no fault of their callers."
          runbook: docs/runbook.md#memosgatewaycallsfailing

      - alert: MemosGatewayCallsKeepFailing
        expr: |
          sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[6h]))
            / sum by (job, namespace) (increase(memos_gateway_tool_calls_total{job="memos-gateway"}[6h])) > 0.06
          and sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[30m]))
            / sum by (job, namespace) (increase(memos_gateway_tool_calls_total{job="memos-gateway"}[30m])) > 0.06
          and sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[6h])) >= 10
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the tool calls in 6h failed through no fault of their callers."
          runbook: docs/runbook.md#memosgatewaycallskeepfailing

      # Renaming a tag and uploading a file take as long as their work.
      - alert: MemosGatewaySlow
        expr: |
          histogram_quantile(0.95, sum by (job, namespace, le) (rate(mcp_server_operation_duration_seconds_bucket{job="memos-gateway", mcp_method_name="tools/call", gen_ai_tool_name!~"rename_tag|attach"}[10m]))) > 2
          and sum by (job, namespace) (increase(memos_gateway_tool_calls_total{job="memos-gateway"}[10m])) >= 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One tool call in twenty takes over {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#memosgatewayslow

      - alert: MemosGatewayMemosUnreachable
        expr: |
          min by (job, namespace) (avg_over_time(memos_gateway_memos_up{job="memos-gateway"}[3m])) < 0.5
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: A replica cannot reach Memos, so its tool calls fail.
          runbook: docs/runbook.md#memosgatewaymemosunreachable

      - alert: MemosGatewayRedisDown
        expr: |
          min by (job, namespace) (avg_over_time(memos_gateway_redis_up{job="memos-gateway"}[3m])) < 0.5
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A replica cannot use Redis, so it refuses edits and its searches are slow and unranked.
          runbook: docs/runbook.md#memosgatewayredisdown

      - alert: MemosGatewayMirrorsDoNotFit
        expr: |
          sum by (job, namespace) (increase(memos_gateway_mirror_evictions_total{job="memos-gateway", reason=~"memory|no_room"}[1h])) >= 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The users' memos do not fit in MIRROR_MEMORY_MB, so some searches are slow and unranked.
          runbook: docs/runbook.md#memosgatewaymirrorsdonotfit

      - alert: MemosGatewayTokensRefused
        expr: |
          sum by (job, namespace) (increase(memos_gateway_refused_tokens_total{job="memos-gateway"}[10m])) > 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Memos has refused over 100 token checks in ten minutes.
          runbook: docs/runbook.md#memosgatewaytokensrefused
