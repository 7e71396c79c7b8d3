# In this folder, with Compose 2.24 or later:
#   echo POSTGRES_PASSWORD=$(openssl rand -hex 24) >> .env    once; Yeke's settings go into that file too
#   docker compose up -d
#   docker compose exec yeke yeke create-admin admin
name: yeke

services:
  yeke:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file:
      - {path: .env, required: false}
    environment:
      YEKE_DATABASE_URL: postgresql://yeke:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@postgres/yeke
      YEKE_REDIS_URL: redis://redis
      YEKE_PUBLIC_URL: ${YEKE_PUBLIC_URL:-http://127.0.0.1:8080}
      # A proxy on this host arrives from the gateway of the network yeke_default, not from 127.0.0.1.
      YEKE_TRUSTED_PROXIES: ${YEKE_TRUSTED_PROXIES:-}
    ports:
      - 127.0.0.1:8080:8080 # for a proxy with TLS on this host
    volumes:
      - data:/var/lib/yeke # holds the encryption key, without which the database is of no use
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 75s
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: yeke
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=yeke]
      interval: 5s
      retries: 12
    restart: unless-stopped

  redis:
    image: redis:8
    command: [redis-server, --save, ""] # it only wakes the workers, so it keeps nothing
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped

volumes:
  data:
  database:
