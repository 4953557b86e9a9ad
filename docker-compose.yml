# docs/operating.md says how to run this. Passwords go in .env, and further settings in primarysite.env.
name: primarysite

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  cap_drop: [ALL]
  logging:
    driver: local
    options: { max-size: 20m, max-file: "5" }

x-environment: &environment
  PRIMARYSITE_DATABASE_URL: postgresql://primarysite:${DATABASE_PASSWORD:?set it in .env}@postgres/primarysite
  PRIMARYSITE_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  PRIMARYSITE_BACKUP_FOLDER: /backups

x-primarysite: &primarysite
  <<: *service
  image: primarysite
  pull_policy: never
  init: true
  env_file: [{ path: primarysite.env, required: false }]
  environment: *environment
  volumes: ["home:/var/lib/primarysite"]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-health: &health
  interval: 30s
  timeout: 20s
  start_period: 60s

x-worker: &worker
  <<: *primarysite
  healthcheck: { <<: *health, test: [CMD, primarysite, serve, check, worker] }

services:
  postgres:
    <<: *service
    image: postgres:18
    user: postgres
    # Statements and an error's details may hold patients' data, so they stay out of the log.
    command: >-
      postgres -c shared_buffers=1GB -c work_mem=64MB -c max_wal_size=4GB -c wal_buffers=64MB
      -c random_page_cost=1.1 -c jit=off -c max_connections=200
      -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --auth-host=scram-sha-256
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
    shm_size: 1gb
    stop_grace_period: 2m
    volumes:
      - database:/var/lib/postgresql
      - ./deploy/database.sql:/docker-entrypoint-initdb.d/database.sql:ro
    # Over TCP, which the server does not open until the database is set up.
    healthcheck: { <<: *health, interval: 5s, test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres] }

  redis:
    <<: *service
    image: redis:8
    user: redis
    # The password stays off the command line. Nothing is saved: lost messages are sent again.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        requirepass "$$REDISCLI_AUTH"
        save ""
        END
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck: { <<: *health, interval: 5s, test: [CMD-SHELL, "redis-cli ping | grep -q PONG"] }

  migrate:
    <<: *primarysite
    build: .
    command: [upgrade]
    restart: "no"
    volumes: &with-backups ["home:/var/lib/primarysite", "backups:/backups"]
    depends_on:
      postgres: { condition: service_healthy }

  worker-ingest:
    <<: *worker
    command: [serve, worker, --queues, ingest]
    volumes: *with-backups

  worker-featurize:
    <<: *worker
    command: [serve, worker, --queues, featurize]

  worker-train:
    <<: *worker
    command: [serve, worker, --queues, train]

  scheduler:
    <<: *primarysite
    command: [serve, scheduler]
    healthcheck: { <<: *health, test: [CMD, primarysite, serve, check, scheduler] }

  api:
    <<: *primarysite
    command: [serve, api]
    # Only this host's TLS proxy can reach the port, so what it says of the client is believed.
    environment: { <<: *environment, PRIMARYSITE_API_HOST: 0.0.0.0, FORWARDED_ALLOW_IPS: "*" }
    ports: ["127.0.0.1:8750:8750"]
    healthcheck: { <<: *health, test: [CMD, primarysite, serve, check, api] }

volumes:
  database:
  home:
  backups:
