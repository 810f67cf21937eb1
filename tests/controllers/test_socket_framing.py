"""However a client's frames fall into reads, each message gets its own reply."""

import json
import socket
import time

import pytest
from websockets.client import ClientProtocol
from websockets.exceptions import ConnectionClosedError
from websockets.frames import Frame, Opcode
from websockets.sync.client import connect
from websockets.uri import parse_uri

from app.limits import MAX_BATCH_BYTES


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


FIRST = frame(reset("a"))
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
    "a frame inside a frame": ([*with_a_frame_inside(), frame(reset("b"))], ["INVALID_JSON", "b"]),
}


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
            texts = [
                event.data for event in client.events_received() if event.opcode is Opcode.TEXT
            ]
            answers += [json.loads(text)["data"] for text in texts]
    assert [answer.get("episode_id") or answer["code"] for answer in answers] == expected


def test_a_message_past_the_hard_limit_closes_the_socket(server):
    with connect(f"{server.ws_url}/ws") as client, pytest.raises(ConnectionClosedError):
        client.send("x" * (MAX_BATCH_BYTES + 1))
        client.recv()
