# docker compose up                                    serves on http://localhost:7860
# docker compose exec app triage-gym token             prints the admin token
# docker compose exec app triage-gym db url --analyst  prints the read-only SQL login
# docker compose run --rm cli import tickets.csv       runs a command on this folder's files
name: triage-gym

x-ours: &ours
  build:
    context: .
    args:
      EMBEDDED_POSTGRES: "no"
  image: triage-gym:local
  init: true
  depends_on:
    db:
      condition: service_healthy
  extra_hosts:
    - host.docker.internal:host-gateway

x-variables: &variables
  DATABASE_URL: postgres://triage@db:5432/triage
  TRIAGE_DATABASE_PASSWORD_FILE: /secrets/postgres-password
  TRIAGE_ANALYST_ROLE: analyst
  # The address in `ports` below. Beyond loopback, imported datasets need a key.
  TRIAGE_PUBLISHED_ON: ${TRIAGE_PUBLISHED_ON:-127.0.0.1}
  TRIAGE_ALLOWED_HOSTS: ${TRIAGE_ALLOWED_HOSTS:-localhost}
  TRIAGE_ADMIN_TOKEN: ${TRIAGE_ADMIN_TOKEN:-}
  TRIAGE_API_KEY: ${TRIAGE_API_KEY:-}
  TRIAGE_PREDICT_KEY: ${TRIAGE_PREDICT_KEY:-}
  TRIAGE_ENV: ${TRIAGE_ENV:-}
  TRIAGE_WORKERS: ${TRIAGE_WORKERS:-}
  TRIAGE_LOG_LEVEL: ${TRIAGE_LOG_LEVEL:-}
  TRIAGE_DATABASE_TIMEOUT: ${TRIAGE_DATABASE_TIMEOUT:-}
  TRIAGE_MAX_SESSIONS: ${TRIAGE_MAX_SESSIONS:-}
  TRIAGE_MAX_QUEUED_WRITES: ${TRIAGE_MAX_QUEUED_WRITES:-}
  TRIAGE_EPISODE_CACHE_MB: ${TRIAGE_EPISODE_CACHE_MB:-}
  TRIAGE_JUDGE_CONCURRENCY: ${TRIAGE_JUDGE_CONCURRENCY:-}
  TRIAGE_JUDGE_URL: ${TRIAGE_JUDGE_URL:-}
  TRIAGE_JUDGE_MODEL: ${TRIAGE_JUDGE_MODEL:-}
  TRIAGE_JUDGE_KEY: ${TRIAGE_JUDGE_KEY:-}
  OPENAI_API_KEY: ${OPENAI_API_KEY:-}
  OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
  AZURE_OPENAI_API_KEY: ${AZURE_OPENAI_API_KEY:-}
  AZURE_OPENAI_ENDPOINT: ${AZURE_OPENAI_ENDPOINT:-}
  API_KEY: ${API_KEY:-}
  HF_TOKEN: ${HF_TOKEN:-}
  API_BASE_URL: ${API_BASE_URL:-}
  MODEL_NAME: ${MODEL_NAME:-}

services:
  app:
    <<: *ours
    # Or else `up` would run the image of an older checkout. `cli` runs what `up` built: a build's
    # log would go into its output.
    pull_policy: build
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - "${TRIAGE_PUBLISHED_ON:-127.0.0.1}:${TRIAGE_PORT:-7860}:7860"
    environment: *variables
    volumes:
      - secrets:/secrets:ro
      - cache:/opt/triage-cache

  cli:
    <<: *ours
    profiles: [cli]
    entrypoint: [triage-gym]
    command: [--help]
    user: ${TRIAGE_USER:-1000:1000}
    working_dir: /files
    environment:
      <<: *variables
      HOME: /tmp
      TRIAGE_DATA_DIR: /opt/triage-cache/data-${TRIAGE_USER:-1000:1000}
    volumes:
      - ${TRIAGE_FILES:-.}:/files
      - secrets:/secrets:ro
      - cache:/opt/triage-cache

  # The database's port has a service of its own, which starts last: if the host refuses that port,
  # as Windows may, the app is running all the same.
  sql:
    image: nginx:1.28
    restart: unless-stopped
    depends_on: [app]
    ports:
      - "127.0.0.1:${TRIAGE_SQL_PORT:-54320}:5432"
    # The name service is at 127.0.0.11 under Docker alone.
    command:
      - sh
      - -ec
      - |
        names=$$(sed -n 's/^nameserver //p' /etc/resolv.conf | head -n 1)
        sed "s/127.0.0.11/$$names/" /shipped.conf > /etc/nginx/nginx.conf
        exec nginx -g 'daemon off;'
    volumes:
      - ./deploy/sql-port.conf:/shipped.conf:ro

  db:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256mb
    # The database holds the answers, so its password is made at first start, not written here.
    entrypoint:
      - bash
      - -ec
      - |
        if [ ! -s "$$POSTGRES_PASSWORD_FILE" ]; then
          od -An -tx1 -N24 /dev/urandom | tr -d ' \n' > "$$POSTGRES_PASSWORD_FILE"
        fi
        exec docker-entrypoint.sh postgres -c shared_buffers=256MB -c max_wal_size=2GB
    environment:
      POSTGRES_USER: triage
      POSTGRES_DB: triage
      POSTGRES_PASSWORD_FILE: /secrets/postgres-password
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
    healthcheck:
      # Over TCP, on which the image's temporary server for first-time setup does not listen.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=triage"]
      interval: 2s
      retries: 60
    volumes:
      # From version 18 on, the image keeps its data below this path, not in its data/ folder.
      - postgres:/var/lib/postgresql
      - secrets:/secrets

volumes:
  cache:
  postgres:
  secrets:
