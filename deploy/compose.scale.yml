# docker compose -f docker-compose.yml -f deploy/compose.scale.yml up --scale app=4
services:
  app:
    ports: !reset []
    deploy:
      replicas: 2

  balancer:
    image: nginx:1.28
    restart: unless-stopped
    depends_on:
      app:
        condition: service_healthy
    ports:
      - "${TRIAGE_PUBLISHED_ON:-127.0.0.1}:${TRIAGE_PORT:-7860}:7860"
    ulimits:
      nofile: 65536
    # The image allows a worker 1,024 connections, and each session takes two.
    # The name service is at 127.0.0.11 under Docker alone.
    command:
      - sh
      - -ec
      - |
        sed -i 's/worker_connections .*;/worker_connections 32768;/' /etc/nginx/nginx.conf
        names=$$(sed -n 's/^nameserver //p' /etc/resolv.conf | head -n 1)
        sed "s/127.0.0.11/$$names/" /shipped.conf > /etc/nginx/conf.d/default.conf
        exec nginx -g 'daemon off;'
    volumes:
      - ./deploy/nginx.conf:/shipped.conf:ro
