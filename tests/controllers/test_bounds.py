"""Whatever a client sends or leaves unread, the server holds a bounded amount for it."""

import json
from contextlib import ExitStack, suppress

import httpx
import pytest

from harness.raw_sockets import flood, frame, open_socket
from harness.stack import ADMIN
from triage_server.inputs.limits import (
    MAX_BASELINES_AN_HOUR,
    MAX_HEADER_BYTES,
    MAX_JSON_VALUES,
    MAX_UNFINISHED_BYTES,
    MIB,
)

# What the kernel's buffers take is not the server's doing.
BUFFERED = 48 * MIB


@pytest.mark.parametrize(
    ("upgrade", "repeated"),
    [
        (False, b"GET /schema HTTP/1.1\r\nHost: localhost\r\n\r\n"),
        (True, frame(b"p" * 100, opcode=9)),
        (True, frame(b"x" * 100)),
    ],
    ids=["requests", "pings", "messages"],
)
def test_a_client_that_never_reads_is_not_read_either(server, http, upgrade, repeated):
    with open_socket(server.port, upgrade=upgrade) as raw:
        assert flood(raw, repeated * 500, seconds=120) < BUFFERED
        assert http.get("/health").status_code == 200


def test_pipelined_requests_are_all_answered(server):
    with open_socket(server.port) as raw:
        raw.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n" * 500)
        received = b""
        while received.count(b"HTTP/1.1 200") < 500:
            piece = raw.recv(2**16)
            assert piece
            received += piece


def test_a_header_past_the_limit_is_refused_before_it_ends(server, http):
    with open_socket(server.port) as raw:
        raw.sendall(b"GET /health HTTP/1.1\r\nX: " + b"a" * (MAX_HEADER_BYTES + 8_192))
        assert raw.recv(4096).startswith(b"HTTP/1.1 431")
    assert http.get("/health", headers={"X": "a" * (MAX_HEADER_BYTES // 2)}).status_code == 200


def test_the_stalest_unfinished_message_is_dropped_once_they_fill_their_budget(server):
    most = frame(bytes(15 * MIB))[:-1]
    with ExitStack() as stack:
        opened = []
        for _ in range(MAX_UNFINISHED_BYTES // len(most) + 2):
            opened.append(stack.enter_context(open_socket(server.port, upgrade=True)))
            with suppress(OSError):
                opened[-1].sendall(most)
        closing = opened[0].recv(4096)
    assert (closing[0], int.from_bytes(closing[2:4])) == (0x88, 1013)


def test_a_message_in_fragments_of_one_byte_is_answered(server):
    message = json.dumps({"type": "reset", "data": {"padding": "a" * 20_000}}).encode()
    fragments = [
        frame(message[at : at + 1], opcode=0 if at else 1, final=at == len(message) - 1)
        for at in range(len(message))
    ]
    with open_socket(server.port, upgrade=True) as raw:
        raw.sendall(b"".join(fragments))
        assert b'{"type":"observation"' in raw.recv(4096)


def test_a_body_of_too_many_values_is_refused(http):
    reply = http.post("/batch/step", json={"requests": [[]] * (MAX_JSON_VALUES + 1)})
    assert reply.status_code == 413
    assert f"{MAX_JSON_VALUES:,}" in reply.json()["detail"]


def test_baseline_runs_are_rationed_but_not_for_the_admin(start_server):
    path = f"{start_server().url}/envs/it-triage/grade/EASY"
    with httpx.Client(timeout=60) as client:
        statuses = [client.get(path).status_code for _ in range(MAX_BASELINES_AN_HOUR)]
        refused = client.get(path)
        assert (set(statuses), refused.status_code) == ({200}, 429)
        assert int(refused.headers["Retry-After"]) > 0
        assert client.get(path, headers=ADMIN).status_code == 200


def test_a_workflow_reply_does_not_grow_with_long_notes(http):
    base = "/envs/support-workflow"
    seen = http.post(f"{base}/reset", json={"task": "task_hard"}).json()["observation"]
    ticket = seen["tickets"][0]["id"]
    note = {"action_type": "add_note", "ticket_id": ticket, "payload": "word " * 50_000}
    replies = [http.post(f"{base}/step", json={"action": note}) for _ in range(5)]
    assert "word word" in replies[-1].text
    assert len(replies[-1].content) < 50_000
