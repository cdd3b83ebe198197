# Two nodes on one PostgreSQL, at the ports that nginx.conf expects. Beside this file, put
# sendonce.yaml, and a .env with POSTGRES_PASSWORD (letters and digits), SENDONCE_PUBLIC_URL and the
# providers' secrets.
name: sendonce

x-node: &node
  build: ..
  env_file: .env
  environment:
    SENDONCE_DATABASE: postgres://sendonce:${POSTGRES_PASSWORD:?}@postgres/sendonce
    SENDONCE_CONFIG: /etc/sendonce.yaml
  volumes:
    - ./sendonce.yaml:/etc/sendonce.yaml:ro
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  # A node that is killed with calls open leaves them unknown.
  stop_grace_period: 50s

services:
  one:
    <<: *node
    ports: ["127.0.0.1:8787:8787"]
  two:
    <<: *node
    ports: ["127.0.0.1:8788:8787"]
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: sendonce
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "sendonce"]
      interval: 2s
    restart: unless-stopped

volumes:
  postgres:
