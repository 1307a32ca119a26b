# Needs Compose 2.24 or later, for an env_file that may be absent.
name: narxis

x-narxis: &narxis
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-connections: &connections
  NARXIS_DATABASE_URL: postgresql+psycopg://narxis@postgres:5432/narxis
  NARXIS_BROKER_URL: redis://redis:6379/0
  # Kept out of the URL, so that it may hold any character.
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}

x-migrated: &migrated
  migrate: {condition: service_completed_successfully}
  redis: {condition: service_healthy}

services:
  api:
    <<: *narxis
    command: [narxis, api, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *connections
      NARXIS_API_KEY: ${NARXIS_API_KEY:?set NARXIS_API_KEY in .env}
    env_file: &settings [{path: narxis.env, required: false}]
    ports: ["${PUBLISH:-127.0.0.1:8000}:8000"]
    depends_on: *migrated

  worker:
    <<: *narxis
    command: [narxis, worker, --workers, "${WORKERS:-2}"]
    environment: *connections
    env_file: *settings
    depends_on: *migrated
    # The image's check is for the API. A dead worker's jobs are taken over when their leases end.
    healthcheck: {disable: true}

  migrate:
    <<: *narxis
    command: [narxis, migrate]
    environment: *connections
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck: {disable: true}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: narxis
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, narxis]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    volumes: ["broker:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  database:
  broker:
