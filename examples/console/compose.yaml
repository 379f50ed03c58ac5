# docker compose up --build --wait, and then docker compose logs for the link.
name: mcpform

services:
  console:
    build: ../..
    image: mcpform-console
    pull_policy: never
    # The port is published on loopback only. To publish it further, put a proxy with TLS in front
    # and add --allow-host NAME, or replace this with --tls-cert and --tls-key.
    command: [--behind-proxy]
    ports: ["127.0.0.1:6280:6280"]
    environment:
      - MCPFORM_TOKEN # If your shell has none, one is made at each start.
    volumes: ["data:/data"]
    tmpfs: [/tmp]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  data:
