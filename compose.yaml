# Memos, the gateway and their monitoring on one machine. Every port is published on loopback only.
name: memos-gateway

services:
  memos:
    image: neosmemo/memos:0.30.0
    restart: unless-stopped
    ports: ["127.0.0.1:5230:5230"]
    volumes: ["memos:/var/opt/memos"]

  gateway:
    build: .
    restart: unless-stopped
    depends_on: [memos, redis]
    environment:
      MEMOS_URL: http://memos:5230
      MEMOS_PUBLIC_URL: ${MEMOS_PUBLIC_URL:-http://localhost:5230}
      MEMOS_TIMEZONE: ${MEMOS_TIMEZONE:-UTC}
      REDIS_URL: redis://redis:6379/0
    networks: [default, cache]
    ports: ["127.0.0.1:3000:3000"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 70s

  # It has no password, as only the gateway shares its network.
  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command: [redis-server, --save, "", --maxmemory, 64mb, --maxmemory-policy, allkeys-lru]
    networks: [cache]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./helm/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    depends_on: [prometheus]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/memos-gateway.json
    ports: ["127.0.0.1:3001:3000"]
    volumes:
      - ./deploy/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./deploy/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/memos-gateway.yaml:ro
      - ./helm/files/dashboard.json:/etc/grafana/dashboards/memos-gateway.json:ro

networks:
  cache:
    internal: true

volumes:
  memos:
  prometheus:
