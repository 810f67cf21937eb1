# docker compose up                                    serves on http://localhost:7860
# docker compose exec app triage-gym token             prints the admin token
# docker compose exec app triage-gym db url --analyst  prints the read-only SQL login
name: triage-gym

services:
  app:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      db:
        condition: service_healthy
    ports:
      - "127.0.0.1:${TRIAGE_PORT:-7860}:7860"
    environment:
      DATABASE_URL: postgres://triage@db:5432/triage
      TRIAGE_DATABASE_PASSWORD_FILE: /secrets/postgres-password
      TRIAGE_ANALYST_ROLE: analyst
      TRIAGE_ALLOWED_HOSTS: ${TRIAGE_ALLOWED_HOSTS:-localhost}
      TRIAGE_ADMIN_TOKEN: ${TRIAGE_ADMIN_TOKEN:-}
      TRIAGE_API_KEY: ${TRIAGE_API_KEY:-}
      TRIAGE_ENV: ${TRIAGE_ENV:-}
      TRIAGE_WORKERS: ${TRIAGE_WORKERS:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      API_BASE_URL: ${API_BASE_URL:-}
      MODEL_NAME: ${MODEL_NAME:-}
    volumes:
      - secrets:/secrets:ro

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
    ports:
      - "127.0.0.1:${TRIAGE_SQL_PORT:-54320}:5432"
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
  postgres:
  secrets:
