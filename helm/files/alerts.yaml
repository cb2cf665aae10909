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

      # The objective is that 99% of tool calls do not fail by the fault of Memos, Redis or the gateway.
      # This fires when that budget burns 14.4 times too fast over 1 h and 5 min, or 6 times over 6 h and 30 min.
      # A team's traffic is thin, so it also takes ten failures.
      - alert: MemosGatewayCallsFailing
        expr: |
          (
            sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[1h]))
              / sum by (job, namespace) (increase(mcp_server_operation_duration_seconds_count{job="memos-gateway", mcp_method_name="tools/call"}[1h])) > 0.144
            and sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[5m]))
              / sum by (job, namespace) (increase(mcp_server_operation_duration_seconds_count{job="memos-gateway", mcp_method_name="tools/call"}[5m])) > 0.144
            and sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[1h])) >= 10
          ) or (
            sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[6h]))
              / sum by (job, namespace) (increase(mcp_server_operation_duration_seconds_count{job="memos-gateway", mcp_method_name="tools/call"}[6h])) > 0.06
            and sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[30m]))
              / sum by (job, namespace) (increase(mcp_server_operation_duration_seconds_count{job="memos-gateway", mcp_method_name="tools/call"}[30m])) > 0.06
            and sum by (job, namespace) (increase(memos_gateway_tool_errors_total{job="memos-gateway", fault!="caller"}[6h])) >= 10
          )
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of tool calls fail through no fault of their callers."
          runbook: docs/runbook.md#memosgatewaycallsfailing

      # Renaming a tag and uploading a file take as long as their work.
      - alert: MemosGatewaySlow
        expr: |
          histogram_quantile(0.95, sum by (job, namespace, le) (rate(mcp_server_operation_duration_seconds_bucket{job="memos-gateway", mcp_method_name="tools/call", gen_ai_tool_name!~"rename_tag|attach"}[10m]))) > 2
          and sum by (job, namespace) (increase(mcp_server_operation_duration_seconds_count{job="memos-gateway", mcp_method_name="tools/call"}[10m])) >= 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One tool call in twenty takes over {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#memosgatewayslow

      # Each look at /health asks Memos, so this fires without any user's call.
      - alert: MemosGatewayMemosUnreachable
        expr: |
          sum by (job, namespace) (rate(memos_gateway_memos_request_duration_seconds_count{job="memos-gateway", status=~"error|timeout|5.."}[5m]))
            / sum by (job, namespace) (rate(memos_gateway_memos_request_duration_seconds_count{job="memos-gateway"}[5m])) > 0.5
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: Most requests to Memos fail.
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
