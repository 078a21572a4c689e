"""Loopback stand-ins for both vendors' batch APIs, written from the SDKs' types."""

import email
import json
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

KEY = "sk-test-0123456789abcdef"


class Vendor:
    """Records what it is sent. `faults` answer the next calls of a kind in place of it.

    A fault is a status, `"lost"` (the work is done and the connection dropped), or a function to
    run before answering. `finish` ends a batch, with a reply for each id that is not to succeed
    plainly: a dict of `text`, `usage` and `stop`, or "errored", "expired" or "cancelled".
    """

    def __init__(self):
        self.batches, self.files, self.calls, self.keys = [], {}, [], set()
        self.faults = {"create": [], "retrieve": [], "results": [], "upload": []}
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.vendor = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def last(self):
        return self.batches[-1]

    def add(self, requests, metadata=None):
        batch = SimpleNamespace(
            id=f"{self.prefix}_{len(self.batches) + 1:04}",
            requests=requests,
            metadata=metadata,
            created=time.time(),
            state="in_progress",
            replies={},
            lines=[],
            errors=None,
        )
        self.batches.append(batch)
        return batch

    def finish(self, replies=(), *, state="completed", default=None, batch=None):
        batch = batch or self.last
        batch.replies = {id: dict(replies).get(id, default or {}) for id in batch.requests}
        batch.lines = [
            self.line(id, reply, batch.requests[id]["model"])
            for id, reply in reversed(batch.replies.items())
        ]
        batch.state = state

    def count(self, batch, outcome):
        kinds = [reply if isinstance(reply, str) else "ok" for reply in batch.replies.values()]
        return kinds.count(outcome)

    def route(self, method, path, headers, body):
        """Name the call, and return what answers it."""
        self.keys.add(headers["x-api-key"] or headers["authorization"].removeprefix("Bearer "))
        by_id = {batch.id: batch for batch in self.batches}
        match method, path.replace("/messages", "").split("/")[2:]:
            case "POST", ["files"]:
                return "upload", lambda: self.upload(headers, body)
            case "POST", ["batches"]:
                return "create", lambda: self.view(self.create(json.loads(body)))
            case "GET", ["batches"]:
                listed = [self.view(batch) for batch in reversed(self.batches)]
                return "list", lambda: {"data": listed, "has_more": False}
            case "GET", ["batches", id] if id in by_id:
                return "retrieve", lambda: self.view(by_id[id])
            case "POST", ["batches", id, "cancel"]:
                by_id[id].state = "cancelling"
                return "cancel", lambda: self.view(by_id[id])
            case "GET", ["batches", id, "results"]:
                return "results", lambda: by_id[id].lines
            case "GET", ["files", file, "content"]:
                kind, _, id = file.partition("-")
                return "results", lambda: self.file(by_id[id], kind)
        return "unknown", None


class Anthropic(Vendor):
    name, prefix, base = "anthropic", "msgbatch", ""
    #: At $5 and $25 a million, a plain reply costs $0.005 in a batch.
    model, plain_usd = "claude-opus-5", 0.005

    def create(self, body):
        return self.add({it["custom_id"]: it["params"] for it in body["requests"]})

    def view(self, batch):
        status = {"in_progress": "in_progress", "cancelling": "canceling"}.get(batch.state, "ended")
        at = datetime.fromtimestamp(batch.created, UTC).isoformat()
        results = f"{self.url}/v1/messages/batches/{batch.id}/results"
        return {
            "id": batch.id,
            "type": "message_batch",
            "created_at": at,
            "expires_at": at,
            "processing_status": status,
            "results_url": results if status == "ended" else None,
            "request_counts": {
                "processing": len(batch.requests) - len(batch.replies),
                "succeeded": self.count(batch, "ok"),
                "errored": self.count(batch, "errored"),
                "expired": self.count(batch, "expired"),
                "canceled": self.count(batch, "cancelled"),
            },
        }

    def line(self, id, reply, model):
        if isinstance(reply, str):
            result = {"type": reply.replace("cancelled", "canceled")}
            if reply == "errored":
                error = {"type": "invalid_request_error", "message": f"no good with {KEY}"}
                result["error"] = {"type": "error", "error": error}
            return {"custom_id": id, "result": result}
        message = {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [
                {"type": "thinking", "thinking": "hm", "signature": "s"},
                {"type": "text", "text": reply.get("text", f"answer to {id}")},
            ],
            "stop_reason": reply.get("stop", "end_turn"),
            "usage": reply.get("usage", {"input_tokens": 1000, "output_tokens": 200}),
        }
        return {"custom_id": id, "result": {"type": "succeeded", "message": message}}


class OpenAI(Vendor):
    name, prefix, base = "openai", "batch", "/v1"
    #: At $1.25 and $10 a million.
    model, plain_usd = "gpt-5", 0.001625

    def upload(self, headers, body):
        form = email.message_from_bytes(
            f"Content-Type: {headers['content-type']}\r\n\r\n".encode() + body
        )
        fields = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in form.get_payload()
        }
        id = f"file-{len(self.files)}"
        self.files[id] = fields
        return {"id": id, "object": "file"}

    def create(self, body):
        file = self.files[body["input_file_id"]]
        lines = [json.loads(line) for line in file["file"].splitlines()]
        assert (file["purpose"], body["completion_window"]) == (b"batch", "24h")
        assert {(it["method"], it["url"]) for it in lines} == {("POST", body["endpoint"])}
        return self.add({it["custom_id"]: it["body"] for it in lines}, body.get("metadata"))

    def file(self, batch, kind):
        return [
            line
            for line in batch.lines
            if ((line["response"] or {}).get("status_code") == 200) == (kind == "out")
        ]

    def view(self, batch):
        done = self.count(batch, "ok")
        return {
            "id": batch.id,
            "object": "batch",
            "created_at": int(batch.created),
            "status": batch.state,
            "metadata": batch.metadata,
            "errors": batch.errors,
            "output_file_id": f"out-{batch.id}" if done else None,
            "error_file_id": f"err-{batch.id}" if self.file(batch, "err") else None,
            "request_counts": {
                "total": len(batch.requests),
                "completed": done,
                "failed": len(batch.replies) - done,
            },
            # The batch's own sum must not be added to its lines.
            "usage": {"input_tokens": 10**6, "output_tokens": 10**6},
        }

    def line(self, id, reply, model):
        if reply == "errored":
            body = {"error": {"message": f"no good with {KEY}", "code": None}}
            return {"custom_id": id, "response": {"status_code": 400, "body": body}, "error": None}
        if isinstance(reply, str):
            error = {"code": f"batch_{reply}", "message": "not run"}
            return {"custom_id": id, "response": None, "error": error}
        text, stop = reply.get("text", f"answer to {id}"), reply.get("stop")
        part = {"type": "output_text", "text": text}
        if stop == "refusal":
            part = {"type": "refusal", "refusal": text}
        body = {
            "model": model,
            "status": "incomplete" if stop == "max_tokens" else "completed",
            "error": None,
            "output": [{"type": "reasoning"}, {"type": "message", "content": [part]}],
            "usage": reply.get("usage", {"input_tokens": 1000, "output_tokens": 200}),
        }
        return {"custom_id": id, "response": {"status_code": 200, "body": body}, "error": None}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        vendor = self.server.vendor
        body = self.rfile.read(int(self.headers["content-length"] or 0))
        kind, answer = vendor.route(self.command, self.path.partition("?")[0], self.headers, body)
        vendor.calls.append(kind)
        fault = vendor.faults[kind].pop(0) if vendor.faults.get(kind) else None
        if isinstance(fault, int) or not answer:
            self.reply(fault or 404, {"error": {"type": "error", "message": f"no, {KEY}"}})
            return
        if callable(fault):
            fault()
        data = answer()
        if fault != "lost":
            self.reply(200, data)

    do_POST = do_GET

    def reply(self, status, data):
        lines = data if isinstance(data, list) else [data]
        body = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()
        self.send_response(status)
        self.send_header("content-type", "application/" + ("binary" if lines is data else "json"))
        self.send_header("content-length", str(len(body)))
        self.send_header("retry-after", "0.01")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
