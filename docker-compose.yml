# Three nodes on one machine.
#   docker compose up -d
#   docker compose exec n1 tally like post alice
#   docker compose exec n1 cat /secrets/password     (for clients on ports 7379-7381, and HTTP on 8379-8381)

x-container: &container
  build:
    context: .
    args: [BASE, DEB]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *container
  restart: unless-stopped
  tmpfs: [/tmp]
  depends_on:
    secrets:
      condition: service_completed_successfully
  environment:
    TALLY_PASSWORD_FILE: /secrets/password
    TALLY_CLUSTER_SECRET_FILE: /secrets/cluster-secret

services:
  secrets:
    <<: *container
    network_mode: none
    healthcheck:
      disable: true
    volumes: ["secrets:/secrets"]
    command:
      - sh
      - -ec
      - |
        umask 077
        for file in /secrets/password /secrets/cluster-secret; do
          [ -s $$file ] || od -An -N24 -tx1 -w24 /dev/urandom | tr -d ' ' >$$file
        done
        sync /secrets /secrets/*

  n1:
    <<: *node
    command: tally serve --name n1 --advertise n1:7379 --join n2:7379 --join n3:7379
    volumes: ["n1:/var/lib/tally", "secrets:/secrets:ro"]
    ports: ["127.0.0.1:${N1_PORT:-7379}:7379", "127.0.0.1:${N1_HTTP_PORT:-8379}:8379"]

  n2:
    <<: *node
    command: tally serve --name n2 --advertise n2:7379 --join n1:7379 --join n3:7379
    volumes: ["n2:/var/lib/tally", "secrets:/secrets:ro"]
    ports: ["127.0.0.1:${N2_PORT:-7380}:7379", "127.0.0.1:${N2_HTTP_PORT:-8380}:8379"]

  n3:
    <<: *node
    command: tally serve --name n3 --advertise n3:7379 --join n1:7379 --join n2:7379
    volumes: ["n3:/var/lib/tally", "secrets:/secrets:ro"]
    ports: ["127.0.0.1:${N3_PORT:-7381}:7379", "127.0.0.1:${N3_HTTP_PORT:-8381}:8379"]

volumes:
  secrets:
  n1:
  n2:
  n3:
