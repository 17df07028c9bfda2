"""The four model APIs that agent hosts speak, as far as a scripted model needs them."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

Json = dict[str, Any]


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Json


class Api(NamedTuple):
    tool_names: Callable[[Json], list[str]]
    tool_results: Callable[[Json], list[str]]
    # The events of a reply that makes the call, or that ends the turn.
    events: Callable[[ToolCall | None], list[Json]]


def api_at(path: str) -> Api | None:
    return next((api for ending, api in APIS.items() if path.partition("?")[0].endswith(ending)), None)


def _text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _chat_events(call: ToolCall | None) -> list[Json]:
    if not call:
        return [{"choices": [{"index": 0, "finish_reason": "stop", "delta": {"content": "done"}}]}]
    function = {"name": call.name, "arguments": json.dumps(call.arguments)}
    delta = {"tool_calls": [{"index": 0, "id": call.id, "type": "function", "function": function}]}
    return [{"choices": [{"index": 0, "finish_reason": "tool_calls", "delta": delta}]}]


def _messages_results(request: Json) -> list[str]:
    contents = [message["content"] for message in request["messages"]]
    parts = [part for content in contents if isinstance(content, list) for part in content]
    return [_text(part["content"]) for part in parts if part["type"] == "tool_result"]


def _messages_events(call: ToolCall | None) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{call and call.id}", "role": "assistant", "model": "m", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _responses_names(request: Json) -> list[str]:
    declared = [tool for holder in (request, *request["input"]) for tool in holder.get("tools", [])]
    # In its code mode, Codex lists further tools in the description of one.
    nested = re.findall(r"### `(\w+)`", json.dumps(declared))
    return nested + [
        f"{tool['name']}.{member['name']}" if member else tool.get("name", tool["type"])
        for tool in declared
        for member in tool.get("tools", [None])
    ]


def _responses_events(call: ToolCall | None) -> list[Json]:
    item: Json = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "done"}],
    }
    if call:
        namespace, _, name = call.name.rpartition(".")
        item = {"type": "function_call", "call_id": call.id, "name": name, "namespace": namespace or None}
        item["arguments"] = json.dumps(call.arguments)
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def _gemini_results(request: Json) -> list[str]:
    parts = [part for content in request["contents"] for part in content["parts"]]
    responses = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
    return [response.get("output") or response["error"] for response in responses]


def _gemini_events(call: ToolCall | None) -> list[Json]:
    part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": "done"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


APIS = {
    "/chat/completions": Api(
        lambda request: [tool["function"]["name"] for tool in request.get("tools", [])],
        lambda request: [_text(each["content"]) for each in request["messages"] if each["role"] == "tool"],
        _chat_events,
    ),
    "/messages": Api(
        lambda request: [tool["name"] for tool in request.get("tools", [])],
        _messages_results,
        _messages_events,
    ),
    "/responses": Api(
        _responses_names,
        lambda request: [
            _text(item["output"]) for item in request["input"] if item.get("type") == "function_call_output"
        ],
        _responses_events,
    ),
    ":streamGenerateContent": Api(
        lambda request: [
            function["name"] for tool in request.get("tools", []) for function in tool.get("functionDeclarations", [])
        ],
        _gemini_results,
        _gemini_events,
    ),
}
