# Lets the console run containers. Whoever has its token is then root on the host.
#
#   DOCKER_GID=$(stat -c %g /var/run/docker.sock) docker compose -f compose.yaml -f compose.docker.yaml up --build --wait
services:
  console:
    volumes: ["${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock"]
    group_add: ["${DOCKER_GID:?set it to the group that owns the Docker socket}"]
    # Services listen on the host's loopback, so the console has to be there to reach them.
    network_mode: host
    ports: !reset []
    command: [--listen, "127.0.0.1:6280"]
