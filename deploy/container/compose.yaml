# A broker and two historicals on one host, with the API on localhost:8888. From this folder:
#   ../certificates certificates && sudo chown -R 10001 certificates/node
#   docker compose up --build
name: volley

x-node: &node
  image: volley
  restart: unless-stopped
  stop_grace_period: 45s
  mem_limit: 4g
  volumes:
    - data:/data
    - ./certificates/node:/tls:ro

services:
  broker:
    <<: *node
    build:
      context: ../..
      dockerfile: deploy/container/Dockerfile
    # Connections to a published port come from the network's gateway.
    command: >
      serve --data-dir /data --role broker --listen 0.0.0.0 --trusted-proxy 172.29.88.1
      --cluster-listen 0.0.0.0 --cluster-port 8988 --cluster-tls /tls --advertise broker
    ports:
      - 127.0.0.1:8888:8888

  historical:
    <<: *node
    pull_policy: never
    depends_on: [broker]
    deploy:
      replicas: 2
    command: >
      serve --data-dir /data --role historical --join broker:8988
      --cluster-listen 0.0.0.0 --cluster-port 8988 --cluster-tls /tls

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.88.0/24
          gateway: 172.29.88.1

volumes:
  data:
