"""The four wire formats: how to read a request, and the events that answer it."""

import json
from uuid import uuid4

from scripted_model.script import INPUT_TOKENS, OUTPUT_TOKENS, Call, Message, Say


def _id(prefix):
    return f"{prefix}_{uuid4().hex}"


def _flat(content):
    if isinstance(content, list):
        return "\n".join(block.get("text", "") for block in content)
    return content or ""


class Anthropic:
    host = "claude"

    def shell(self, command, tools):
        return Call("Bash", {"command": command})

    def tools(self, body):
        return [tool["name"] for tool in body.get("tools", [])]

    def messages(self, body):
        for message in body["messages"]:
            content = message["content"]
            for block in [{"text": content}] if isinstance(content, str) else content:
                if block.get("type") == "tool_result":
                    yield Message("tool", _flat(block.get("content")))
                elif "text" in block:
                    yield Message(message["role"], block["text"])

    def events(self, reply, body):
        if isinstance(reply, Say):
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": reply.text}
        else:
            block = {"type": "tool_use", "id": _id("toolu"), "name": reply.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        message = {
            "id": _id("msg"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [],
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 0},
        }
        stop = {"stop_reason": "end_turn" if isinstance(reply, Say) else "tool_use"}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT_TOKENS}},
            {"type": "message_stop"},
        ]


class Responses:
    host = "codex"

    def shell(self, command, tools):
        return Call("exec_command", {"cmd": command, "yield_time_ms": 30_000, "login": False})

    def tools(self, body):
        return [tool.get("name", tool["type"]) for tool in body.get("tools", [])]

    def messages(self, body):
        for item in body["input"]:
            if item.get("type") == "function_call_output":
                yield Message("tool", _flat(item["output"]))
            elif "role" in item:
                yield Message(item["role"].replace("developer", "system"), _flat(item["content"]))

    def events(self, reply, body):
        if isinstance(reply, Say):
            content = [{"type": "output_text", "text": reply.text}]
            item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
        else:
            namespace, _, name = reply.tool.rpartition(".")
            call = {"name": name, "arguments": json.dumps(reply.arguments)}
            call |= {"namespace": namespace} if namespace else {}
            item = {"type": "function_call", "call_id": _id("call"), **call}
        usage = {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        response = {"id": _id("resp")}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {**response, "usage": usage}},
        ]


class Gemini:
    host = "gemini"

    def shell(self, command, tools):
        return Call("run_shell_command", {"command": command})

    def tools(self, body):
        groups = body.get("tools", [])
        return [tool["name"] for group in groups for tool in group.get("functionDeclarations", [])]

    def messages(self, body):
        for content in body["contents"]:
            for part in content["parts"]:
                if "functionResponse" in part:
                    response = part["functionResponse"]["response"]
                    yield Message("tool", "\n".join(map(str, response.values())))
                elif "text" in part:
                    yield Message(content["role"].replace("model", "assistant"), part["text"])

    def events(self, reply, body):
        if isinstance(reply, Say):
            part = {"text": reply.text}
        else:
            part = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
        usage = {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return [{"candidates": [candidate], "usageMetadata": usage}]


class ChatCompletions:
    host = "opencode"

    def shell(self, command, tools):
        if name := next((each for each in ("shell", "run_shell_command") if each in tools), None):
            return Call(name, {"command": command})
        return Call("bash", {"command": command, "description": "scripted"})

    def tools(self, body):
        return [tool["function"]["name"] for tool in body.get("tools", [])]

    def messages(self, body):
        for message in body["messages"]:
            if message.get("content"):
                yield Message(message["role"], _flat(message["content"]))

    def events(self, reply, body):
        if isinstance(reply, Say):
            delta, reason = {"content": reply.text}, "stop"
        else:
            function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
            call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        chunk = {"id": _id("chat"), "model": body["model"]}
        last = {"index": 0, "delta": {}, "finish_reason": reason}
        return [
            {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
            {**chunk, "choices": [last], "usage": usage},
            "[DONE]",
        ]


BY_PATH_END = {
    "/messages": Anthropic(),
    "/responses": Responses(),
    ":streamGenerateContent": Gemini(),
    "/chat/completions": ChatCompletions(),
}
