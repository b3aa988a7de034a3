# Set POSTGRES_PASSWORD and REDIS_PASSWORD, in letters and digits, and then: docker compose up
x-harnessweb: &harnessweb
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://harnessweb:${POSTGRES_PASSWORD:?}@postgres/harnessweb
    REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis
    HARNESSWEB_URL: ${HARNESSWEB_URL:-http://localhost:8000}
    ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
  # The sandbox makes namespaces and mounts /proc in them, which Docker forbids by default.
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *harnessweb
    hostname: web
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["web:/data"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://localhost:8000/health/"]
      interval: 10s
  worker:
    <<: *harnessweb
    command: [worker]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: harnessweb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=localhost, --username=harnessweb]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    # It keeps nothing: the database holds every job.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]

volumes:
  web:
  postgres:
