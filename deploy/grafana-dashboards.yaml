apiVersion: 1
providers:
  - name: memos-gateway
    type: file
    options:
      path: /etc/grafana/dashboards
