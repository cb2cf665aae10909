global:
  scrape_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: memos-gateway
    static_configs:
      - targets: ["gateway:3000"]
