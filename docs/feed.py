"""Prints events for chat logs in the form of OpenAI's API. Usage: feed.py FILE..."""

import json
import sys
from pathlib import Path
from typing import Any


def emit(log: dict[str, Any], kind: str, event_id: object, **facts: object) -> None:
    session = {"harness": "my-agent", "session_id": log["id"], "workspace": log["cwd"]}
    print(json.dumps({**session, "kind": kind, "id": event_id, **facts}))


for name in sys.argv[1:]:
    log = json.loads(Path(name).read_text(encoding="utf-8"))
    for number, message in enumerate(log["messages"]):
        at = message["time"]
        if message["role"] == "user":
            emit(log, "user_message", number, timestamp=at, text=message["content"])
        elif message["role"] == "tool":
            status = "failed" if message.get("is_error") else "ok"
            call_id = message["tool_call_id"]
            emit(log, "tool_result", call_id, timestamp=at, call_id=call_id, status=status)
        elif message["role"] == "assistant":
            counts = message["usage"]
            cached = counts["prompt_tokens_details"]["cached_tokens"]
            fresh = counts["prompt_tokens"] - cached  # The API's prompt includes the cache.
            usage = {"input": fresh, "cache_read": cached, "output": counts["completion_tokens"]}
            emit(log, "model_response", number, timestamp=at, model=log["model"], usage=usage)
            for call in message.get("tool_calls", []):
                tool = call["function"]["name"]
                emit(log, "tool_call", call["id"], timestamp=at, call_id=call["id"], tool_name=tool)
