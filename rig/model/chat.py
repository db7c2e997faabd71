"""The Chat Completions API, as OpenCode uses it."""

import json
import time

from rig.model.wire import OPTIONS, QUESTION, Cue, Events, Failure, Json, fresh_id


def answer(request: Json) -> Failure | Events:
    cue = _cue(request)
    if cue.name == "fail":
        status = 429 if cue.argument == "limit" else int(cue.argument)
        headers = {"retry-after": "3600"} if cue.argument == "limit" else {}
        return Failure(status, {"error": {"message": "scripted failure"}}, headers)
    return _stream(request, cue)


def _cue(request: Json) -> Cue:
    last = request["messages"][-1]
    # With no tools it is a side request, such as for the session's title.
    if not request.get("tools") or last["role"] != "user":
        return Cue()
    content = last["content"]
    blocks = [{"text": content}] if isinstance(content, str) else content
    return Cue.find("\n".join(block.get("text", "") for block in blocks))


def _calls(cue: Cue) -> list[tuple[str, Json]]:
    match cue.name:
        case "run" | "quiet" | "both":
            commands = (part.strip() for part in cue.argument.split(";;"))
            return [("bash", {"command": each, "description": "Step"}) for each in commands]
        case "write":
            return [("write", {"filePath": cue.argument, "content": "one\ntwo\n"})]
        case "ask":
            question = {"question": QUESTION, "header": "Storage", "options": OPTIONS}
            return [("question", {"questions": [question]})]
        case "delegate":
            task = {"description": "Side job", "subagent_type": "general"}
            return [("task", task | {"prompt": f"cue:{cue.argument}"})]
    return []


def _stream(request: Json, cue: Cue) -> Events:
    head = {"id": fresh_id("chatcmpl"), "created": int(time.time()), "model": request["model"]}

    def chunk(finish: str | None = None, **delta: object) -> Json:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    calls = _calls(cue)
    for _ in range(int(cue.argument) * 4 if cue.name == "slow" else 0):
        yield chunk(role="assistant", content="Thinking it over.\n")
        time.sleep(0.25)
    yield chunk(role="assistant", content="One moment." if calls else cue.text)
    for index, (name, arguments) in enumerate(calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": index, "id": fresh_id("call"), "type": "function", "function": function}
        yield chunk(tool_calls=[call])
    usage = {"prompt_tokens": 120, "completion_tokens": 30}
    yield chunk("tool_calls" if calls else "stop") | {"usage": usage}
