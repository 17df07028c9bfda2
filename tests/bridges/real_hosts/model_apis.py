"""The four model APIs that agent hosts speak, as far as a scripted model needs them."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

Json = dict[str, Any]


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Json | str  # A string for a tool that takes free text.


class Api(NamedTuple):
    tool_names: Callable[[Json], list[str]]
    prompts: Callable[[Json], list[str]]  # What the person, or a parent agent, has said.
    tool_results: Callable[[Json], dict[str, str]]  # By the call's id.
    events: Callable[[list[ToolCall]], list[Json]]  # Of a reply that makes the calls, or with none, ends the turn.


def api_at(path: str) -> Api | None:
    return next((api for ending, api in APIS.items() if path.partition("?")[0].endswith(ending)), None)


def _text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _prompts_in(messages: list[Json], key: str = "content") -> list[str]:
    return [_text(message[key]) for message in messages if message.get("role") == "user"]


def _chat_call(call: ToolCall) -> Json:
    if isinstance(call.arguments, str):
        return {"id": call.id, "type": "custom", "custom": {"name": call.name, "input": call.arguments}}
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": json.dumps(call.arguments)}}


def _chat_events(calls: list[ToolCall]) -> list[Json]:
    made = [{"index": index, **_chat_call(call)} for index, call in enumerate(calls)]
    delta = {"tool_calls": made} if calls else {"content": "done"}
    return [{"choices": [{"index": 0, "finish_reason": "tool_calls" if calls else "stop", "delta": delta}]}]


def _messages_results(request: Json) -> dict[str, str]:
    contents = [message["content"] for message in request["messages"]]
    parts = [part for content in contents if isinstance(content, list) for part in content]
    return {part["tool_use_id"]: _text(part["content"]) for part in parts if part["type"] == "tool_result"}


def _messages_events(calls: list[ToolCall]) -> list[Json]:
    blocks = [
        (
            {"type": "tool_use", "id": call.id, "name": call.name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
        )
        for call in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": "done"})]
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{calls[0].id if calls else ''}", "role": "assistant", "model": "m", "content": []}
    events = [{"type": "message_start", "message": message | {"usage": usage}}]
    for index, (block, delta) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    ending = {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}
    return [*events, ending, {"type": "message_stop"}]


def _responses_names(request: Json) -> list[str]:
    declared = [tool for holder in (request, *request["input"]) for tool in holder.get("tools", [])]
    # In its code mode, Codex lists further tools in the description of one.
    nested = re.findall(r"### `(\w+)`", json.dumps(declared))
    return nested + [
        f"{tool['name']}.{member['name']}" if member else tool.get("name", tool["type"])
        for tool in declared
        for member in tool.get("tools", [None])
    ]


def _responses_prompts(request: Json) -> list[str]:
    said = [item for item in request["input"] if item.get("role") == "user" or item.get("type") == "agent_message"]
    return [json.dumps(item["content"]) for item in said]


def _responses_item(call: ToolCall) -> Json:
    namespace, _, name = call.name.rpartition(".")
    item = {"call_id": call.id, "name": name, "namespace": namespace or None}
    if isinstance(call.arguments, str):
        return item | {"type": "custom_tool_call", "input": call.arguments}
    return item | {"type": "function_call", "arguments": json.dumps(call.arguments)}


def _responses_events(calls: list[ToolCall]) -> list[Json]:
    ending = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    items = list(map(_responses_item, calls)) or [ending]
    events = [{"type": "response.output_item.done", "item": item} for item in items]
    return [*events, {"type": "response.completed", "response": {"id": "r"}}]


def _gemini_results(request: Json) -> dict[str, str]:
    parts = [part for content in request["contents"] for part in content["parts"]]
    results = [part["functionResponse"] for part in parts if "functionResponse" in part]
    return {each["id"]: each["response"].get("output", each["response"].get("error")) for each in results}


def _gemini_events(calls: list[ToolCall]) -> list[Json]:
    parts = [{"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}} for call in calls]
    content = {"role": "model", "parts": parts or [{"text": "done"}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


APIS = {
    "/chat/completions": Api(
        lambda request: [tool[tool["type"]]["name"] for tool in request.get("tools", [])],
        lambda request: _prompts_in(request["messages"]),
        lambda request: {m["tool_call_id"]: _text(m["content"]) for m in request["messages"] if m["role"] == "tool"},
        _chat_events,
    ),
    "/messages": Api(
        lambda request: [tool["name"] for tool in request.get("tools", [])],
        lambda request: _prompts_in(request["messages"]),
        _messages_results,
        _messages_events,
    ),
    "/responses": Api(
        _responses_names,
        _responses_prompts,
        lambda request: {item["call_id"]: _text(item["output"]) for item in request["input"] if "output" in item},
        _responses_events,
    ),
    ":streamGenerateContent": Api(
        lambda request: [
            function["name"] for tool in request.get("tools", []) for function in tool.get("functionDeclarations", [])
        ],
        lambda request: _prompts_in(request["contents"], "parts"),
        _gemini_results,
        _gemini_events,
    ),
}
