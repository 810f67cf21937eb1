"""A scripted OpenAI-compatible API on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Leaves out no field of IT triage's HARD task, so its penalties don't wipe out its credit.
HARD_ANSWER = json.dumps(
    {
        "priority": "HIGH",
        "category": "NETWORK",
        "assigned_team": "NETWORK_OPS",
        "resolution_suggestion": "Restart the switch, and check its logs.",
        "similar_ticket_ids": [],
        "estimated_resolution_hours": 4,
    }
)


def completion(text: object, finish_reason: str = "stop", **more: object) -> tuple[int, dict]:
    message = {"role": "assistant", "content": text, **more}
    return 200, {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107},
    }


def calling(*actions: dict, **more: object) -> tuple[int, dict]:
    """A reply that calls tools. Each action is `{"tool": NAME, "arguments": {...}}`."""
    calls = [
        {
            "id": f"call{at}",
            "index": at,
            "type": "function",
            "function": {"name": action["tool"], "arguments": json.dumps(action["arguments"])},
        }
        for at, action in enumerate(actions)
    ]
    return completion(None, "tool_calls", tool_calls=calls, **more)


def approving(request: dict) -> tuple[int, dict]:
    """A judge that finds every real step in any answer, and no fault."""
    claim = request["messages"][-1]["content"].rpartition("Claim: The answer ")[2]
    is_need = claim.startswith(("takes this step", "does the main", "leaves out no"))
    return completion("Yes." if is_need and "piano" not in claim else "no")


def _as_stream(reply: dict) -> bytes:
    choices = [
        {"index": 0, "delta": choice["message"], "finish_reason": choice["finish_reason"]}
        for choice in reply["choices"]
    ]
    chunk = reply | {"object": "chat.completion.chunk", "choices": choices}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()


class ModelServer(ThreadingHTTPServer):
    """Gives the replies of `script` in turn, and then `usual`.

    A reply is a status, a body and perhaps headers, or a function from the request to those.
    None stands for no reply at all.
    """

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script: list = []
        self.usual = completion('I would say {"priority": "HIGH"}.')
        self.requests: list[dict] = []
        self.addressed: list[tuple[str, str | None]] = []
        self.headers: dict[str, str] = {}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        if len(sent := self.rfile.read(length)) < length:
            return  # The fault run killed the caller.
        body = json.loads(sent)
        self.server.requests.append(body | {"authorization": self.headers["Authorization"]})
        self.server.addressed.append((self.path, self.headers["api-key"]))
        self.server.headers |= dict(self.headers)
        reply = self.server.script.pop(0) if self.server.script else self.server.usual
        if callable(reply):
            reply = reply(body)
        if reply is None:
            self.rfile.read(1)
            return
        content = json.dumps(reply[1]).encode()
        kind = "application/json"
        if body.get("stream") and reply[0] == 200:
            content, kind = _as_stream(reply[1]), "text/event-stream"
        self.send_response(reply[0])
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        for name, value in (reply[2] if len(reply) > 2 else {"Retry-After-Ms": "10"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        pass
