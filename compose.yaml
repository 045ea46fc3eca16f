# docs/operating/deployment.md explains this file. Start by copying .env.example to .env.
name: pullwright

x-shared: &shared
  DATABASE_URL: postgres://pullwright:${POSTGRES_PASSWORD:?set it in .env, from openssl rand -hex 32}@postgres/pullwright
  REDIS_URL: redis://redis:6379
  PROPR_CREDENTIAL_ENCRYPTION_KEY: ${PROPR_CREDENTIAL_ENCRYPTION_KEY:?set it in .env, from openssl rand -hex 32}
  PROPR_PUBLIC_URL: ${PROPR_PUBLIC_URL:-http://localhost:${SERVICE_PORT:-4000}}

x-logging: &logging
  driver: local # rotates, unlike the default

x-pullwright: &pullwright
  image: pullwright/service:latest
  pull_policy: never
  env_file: .env
  restart: unless-stopped
  # A worker ends its sandboxes and saves their files before it exits.
  stop_grace_period: 5m
  security_opt: [no-new-privileges]
  networks: [default, data]
  logging: *logging
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  # Faces the web, so it runs no task and cannot reach the engine.
  service:
    <<: *pullwright
    build: .
    environment:
      <<: *shared
      WORKER_CONCURRENCY: 0
    cap_drop: [ALL]
    ports: ["127.0.0.1:${SERVICE_PORT:-4000}:4000"]
    volumes: ["service:/var/lib/pullwright"]

  # Its sandboxes start beside it, on the host's engine, and mount folders of WORKER_DIR.
  worker:
    <<: *pullwright
    command: worker
    # The engine's socket is worth root already, and a root worker gives its agents a uid that no account has.
    user: "0:0"
    environment:
      <<: *shared
      PROPR_SANDBOX: docker
      HOST_PROPR_DATA_DIR: ${WORKER_DIR:-/var/lib/pullwright}/.propr
    volumes:
      - ${WORKER_DIR:-/var/lib/pullwright}:/var/lib/pullwright
      - ${ENGINE_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    healthcheck: { disable: true } # it has no HTTP side
    deploy:
      replicas: ${WORKERS:-2}

  indexing-worker:
    <<: *pullwright
    command: indexing-worker
    environment: *shared
    cap_drop: [ALL]
    volumes: ["indexing:/var/lib/pullwright"]
    healthcheck: { disable: true }

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: pullwright
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    shm_size: 256m
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [data]
    logging: *logging
    healthcheck:
      # Over TCP, because the server that first fills the volume listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pullwright]
      interval: 5s
      start_period: 2m

  # Only wakes workers, so it keeps nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    networks: [data]
    logging: *logging
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      start_period: 2m

networks:
  data:
    internal: true

volumes:
  service:
  indexing:
  postgres:
