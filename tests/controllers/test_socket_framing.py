"""However a client's frames fall into reads, each message gets its own reply."""

import json
import socket
import time

import pytest
from websockets.client import ClientProtocol
from websockets.exceptions import ConnectionClosedError
from websockets.frames import Close, Frame, Opcode
from websockets.sync.client import connect
from websockets.uri import parse_uri

from triage_server.inputs.limits import MAX_BATCH_BYTES


def reset(alias, padding=0):
    data = {"episode_id": alias, "padding": "é" * padding}
    return json.dumps({"type": "reset", "data": data}, ensure_ascii=False).encode()


def frame(payload, opcode=Opcode.TEXT, fin=True):
    return Frame(opcode, payload, fin).serialize(mask=True)


def with_a_frame_inside():
    """One frame, cut so that its second read would pass for a whole frame by itself."""
    decoy = frame(reset("decoy"))
    outer = b"\x82" + bytes([0x80 + len(decoy)]) + bytes(4)
    return [outer, decoy]


def with_a_long_length(payload):
    """A length in more bytes than it needs."""
    return b"\x81\xfe" + len(payload).to_bytes(2) + bytes(4) + payload


FIRST, PING = frame(reset("a")), frame(b"", Opcode.PING)
OUTER, DECOY = with_a_frame_inside()
WRITES = {
    "whole": ([frame(reset("a", n)) for n in (0, 100, 40_000)], ["a"] * 3),
    "cut": ([FIRST[:9], FIRST[9:], frame(reset("b"))], ["a", "b"]),
    "joined": ([frame(reset("a")) + frame(reset("b"))], ["a", "b"]),
    "fragmented": (
        [
            frame(reset("a")[:9], fin=False),
            frame(b"", Opcode.PING),
            frame(reset("a")[9:], Opcode.CONT),
            frame(reset("b")),
        ],
        ["a", "b"],
    ),
    "a frame inside a frame": ([OUTER, DECOY, frame(reset("b"))], ["INVALID_JSON", "b"]),
    "and behind another": ([FIRST + OUTER, DECOY, FIRST], ["a", "INVALID_JSON", "a"]),
    "and behind a ping": ([PING + OUTER, DECOY, FIRST], ["INVALID_JSON", "a"]),
    "and behind a long length": (
        [with_a_long_length(reset("a")) + OUTER, DECOY, FIRST],
        ["a", "INVALID_JSON", "a"],
    ),
    "at the edges of each length": (
        [frame(reset("a").ljust(size)) for size in (125, 126, 127, 2**16 - 1, 2**16)],
        ["a"] * 5,
    ),
    "empty, and not text": ([frame(b""), frame(b"\xff"), FIRST], [*["INVALID_JSON"] * 2, "a"]),
    "not masked": ([FIRST, Frame(Opcode.TEXT, reset("b")).serialize(mask=False)], ["a", 1002]),
    "among fragments": ([frame(b"{", fin=False), FIRST], [1002]),
}


def answer_in(event):
    if event.opcode is Opcode.CLOSE:
        return Close.parse(event.data).code
    data = json.loads(event.data)["data"]
    return data.get("episode_id") or data["code"]


@pytest.mark.parametrize("case", WRITES)
def test_messages_are_answered_in_order(server, case):
    writes, expected = WRITES[case]
    client = ClientProtocol(parse_uri(f"{server.ws_url}/ws"))
    client.send_request(client.connect())
    answers = []
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as raw:
        raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        raw.sendall(b"".join(client.data_to_send()))
        while not client.events_received():
            client.receive_data(raw.recv(2**16))
        for data in writes:
            time.sleep(0.05)
            raw.sendall(data)
        while len(answers) < len(expected):
            client.receive_data(raw.recv(2**16))
            events = client.events_received()
            answers += [answer_in(event) for event in events if event.opcode is not Opcode.PONG]
    assert answers == expected


def test_replies_of_every_length_arrive_whole(server):
    with connect(f"{server.ws_url}/ws", max_size=None) as client:
        for size in (0, *range(61_000, 65_000, 500), 200_000):
            client.send(json.dumps({"type": "reset", "data": {"task": "HARD", "seed": 1}}))
            client.recv()
            client.send(json.dumps({"type": "step", "data": {"reasoning": "x" * size}}))
            shown = json.loads(client.recv())["data"]["observation"]
            assert shown["previous_actions"] == [{"reasoning": "x" * size}]


def test_a_message_past_the_hard_limit_closes_the_socket(server):
    with connect(f"{server.ws_url}/ws") as client, pytest.raises(ConnectionClosedError):
        client.send("x" * (MAX_BATCH_BYTES + 1))
        client.recv()
