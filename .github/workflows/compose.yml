name: compose

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  up-play-restart-resume:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --detach --wait
      - name: Begin an episode
        run: deploy/smoke.sh begin
      - name: Back it up, and restart everything
        run: |
          TRIAGE_USER="$(id -u):$(id -g)" docker compose run --rm cli db backup gym.dump
          docker compose down
          docker compose up --detach --wait
      - name: Resume it
        run: deploy/smoke.sh resume
      - name: Restore the backup, and resume it again
        run: |
          docker compose stop app
          TRIAGE_USER="$(id -u):$(id -g)" docker compose run --rm cli db restore gym.dump --replace
          docker compose up --detach --wait
          deploy/smoke.sh resume
      - name: Reach the database on its published port
        run: pg_isready --host 127.0.0.1 --port 54320
      - if: failure()
        run: docker compose logs
