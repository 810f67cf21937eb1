#!/usr/bin/env bash
# Plays one step of an episode (begin), or its second step after a restart (resume).
set -euo pipefail

post() {
  curl --silent --show-error --fail-with-body "${TRIAGE_URL:-http://localhost:7860}/$1" \
    --header 'X-Session-Id: smoke' --json "$2"
}

case "${1:-}" in
  begin)
    post reset '{"task": "HARD", "ticket_id": "TKT-001"}' > /dev/null
    post step '{"priority": "LOW"}' | grep -o '"step_count":1'
    ;;
  resume) post step '{"priority": "HIGH"}' | grep -o '"step_count":2' ;;
  *) echo "usage: $0 begin|resume" >&2; exit 2 ;;
esac
