# One server, two workers and PostgreSQL. docs/deployment.md says how to start it.
x-environment: &environment
  TEAMLOOM_DATABASE_URL: postgres://teamloom@database/teamloom
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
  TEAMLOOM_VAULT_KEY: ${TEAMLOOM_VAULT_KEY:?Set TEAMLOOM_VAULT_KEY}
  ANTHROPIC_API_KEY:
  OPENAI_API_KEY:
  GEMINI_API_KEY:
  OPENROUTER_API_KEY:

x-teamloom: &teamloom
  build: .
  environment: *environment
  volumes:
    - home:/var/lib/teamloom
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  # bubblewrap has to create namespaces (seccomp), mount in them (apparmor) and mount a /proc (systempaths).
  security_opt:
    - seccomp=unconfined
    - apparmor=unconfined
    - systempaths=unconfined

services:
  server:
    <<: *teamloom
    command: [serve, --host, 0.0.0.0, --max-sessions, "0"]
    ports:
      - 127.0.0.1:4650:4650

  worker:
    <<: *teamloom
    command: [worker]
    deploy:
      replicas: 2

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: teamloom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, teamloom]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  home:
  database:
