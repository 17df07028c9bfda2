"""The requests and replies of Anthropic's Messages API, as plain text and back."""

import json
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchmarks.cost.relay.toolset import compact_json

Json = dict[str, Any]
BILLING_HEADER = "x-anthropic-billing"  # It differs in each request, and the provider takes it off.


class Part(NamedTuple):
    """One piece of a request. `call_id` keeps two equal results apart."""

    role: str
    text: str
    call_id: str = ""


def parts_of(request: Json) -> list[Part]:
    parts = [Part("system", each["text"]) for each in request["system"] if not each["text"].startswith(BILLING_HEADER)]
    for tool in request["tools"]:
        schema = compact_json(tool.get("input_schema"))
        parts.append(Part("tool", f"{tool['name']}\n{tool.get('description', '')}\nInput: {schema}"))
    for message in request["messages"]:
        parts += [_part(message["role"], block) for block in _blocks(message["content"])]
    return parts


def text_of(block: Json) -> str:
    match block:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "tool_use", "name": str(name), "input": arguments}:
            return name + compact_json(arguments)
    return compact_json(block)


def reply_in(body: str) -> list[Json]:
    """Reads a JSON list of calls, or else the text that ends a turn. Raises ValueError for a broken list."""
    if not body.strip():
        raise ValueError("the reply is empty")
    if not body.lstrip().startswith(("[", "{")):
        return [{"type": "text", "text": body.strip()}]
    calls = json.loads(body)
    if not (isinstance(calls, list) and calls and all(map(_is_call, calls))):
        raise ValueError('calls are a list of {"name": ..., "input": {...}}')
    return [{"type": "tool_use", "name": call["name"], "input": call["input"]} for call in calls]


def opening_event(request: Json) -> Json:
    message = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "model": request["model"], "content": []}
    return {"type": "message_start", "message": message | {"usage": {"input_tokens": 1, "output_tokens": 1}}}


def events_of(reply: list[Json]) -> Iterator[Json]:
    """Yields the rest of the stream, after its opening event."""
    for index, block in enumerate(reply):
        if block["type"] == "text":
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"id": f"toolu_{uuid.uuid4().hex}", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "end_turn" if reply[0]["type"] == "text" else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 1}}
    yield {"type": "message_stop"}


def _is_call(call: object) -> bool:
    return isinstance(call, dict) and isinstance(call.get("name"), str) and isinstance(call.get("input"), dict)


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _part(role: str, block: Json) -> Part:
    if block["type"] != "tool_result":
        return Part(role, text_of(block), block.get("id", ""))
    text = "\n".join(map(text_of, _blocks(block.get("content", ""))))
    return Part("tool error" if block.get("is_error") else "tool result", text, block["tool_use_id"])
