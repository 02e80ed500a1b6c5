# `docker compose up` runs one server on 127.0.0.1:50051.
# `docker compose --profile replicas up nginx` runs two replicas on an object store, behind 127.0.0.1:50052.

x-server: &server
  build: .
  restart: unless-stopped

x-access: &access
  # Safe only because every port below is published on 127.0.0.1. A key that is set is always required.
  WORDVANE_ALLOW_ANONYMOUS: "true"
  WORDVANE_API_KEY: ${WORDVANE_API_KEY:-}
  WORDVANE_READ_KEYS: ${WORDVANE_READ_KEYS:-}

x-replica: &replica
  <<: *server
  profiles: [replicas]
  networks: [default, storage]
  depends_on:
    seaweedfs: { condition: service_healthy }
  environment:
    <<: *access
    WORDVANE_DATA: s3://wordvane/store
    WORDVANE_CACHE: /data
    AWS_ENDPOINT_URL: http://seaweedfs:8333
    AWS_REGION: us-east-1
    # As in deploy/seaweedfs.json. Only the replicas can reach the storage network.
    AWS_ACCESS_KEY_ID: wordvane
    AWS_SECRET_ACCESS_KEY: change-this-before-publishing-the-store

services:
  wordvane:
    <<: *server
    environment: *access
    ports: ["127.0.0.1:50051:50051"]
    volumes: ["data:/data"]

  replica-1: *replica
  replica-2: *replica

  nginx:
    image: nginx:1.28-alpine
    profiles: [replicas]
    restart: unless-stopped
    depends_on:
      replica-1: { condition: service_healthy }
      replica-2: { condition: service_healthy }
    ports: ["127.0.0.1:50052:50052"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]

  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    profiles: [replicas]
    restart: unless-stopped
    networks: [storage]
    command: >-
      server -ip=seaweedfs -dir=/data -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0
      -s3 -s3.port.iceberg=0 -s3.config=/etc/seaweedfs/s3.json
    volumes:
      - objects:/data
      - ./deploy/seaweedfs.json:/etc/seaweedfs/s3.json:ro
      - ./deploy/seaweedfs-bucket.sh:/etc/seaweedfs/bucket.sh:ro
    # A replica does not start until its bucket exists and answers.
    healthcheck:
      test: wget -q -O /dev/null http://seaweedfs:8333/healthz && sh /etc/seaweedfs/bucket.sh seaweedfs:9333
      interval: 10s
      start_period: 60s

networks:
  storage:
    internal: true

volumes:
  data:
  objects:
