"""The streaming API that Gemini CLI uses."""

import time

from rig.model.wire import OPTIONS, QUESTION, Cue, Events, Failure, Json

STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}


def answer(request: Json) -> Failure | Events:
    cue = _cue(request)
    if cue.name != "fail":
        return _stream(cue)
    code = 429 if cue.argument == "limit" else int(cue.argument)
    error: Json = {"code": code, "message": "scripted failure"}
    error["status"] = STATUSES.get(code, "INTERNAL")
    if cue.argument == "limit":
        kind = "type.googleapis.com/google.rpc.QuotaFailure"
        error["details"] = [{"@type": kind, "violations": [{"quotaId": "RequestsPerDay"}]}]
    return Failure(code, {"error": error}, {})


def _cue(request: Json) -> Cue:
    if not request.get("tools"):  # A side request, such as for a summary.
        return Cue()
    return Cue.find(request["contents"][-1]["parts"][-1].get("text", ""))


def _calls(cue: Cue) -> list[tuple[str, Json]]:
    match cue.name:
        case "run" | "quiet" | "both":
            commands = cue.argument.split(";;") if cue.name == "both" else [cue.argument]
            return [("run_shell_command", {"command": each.strip()}) for each in commands]
        case "background":
            return [("run_shell_command", {"command": cue.argument, "is_background": True})]
        case "edit":
            return [("write_file", {"file_path": cue.argument, "content": "one line\n"})]
        case "ask":
            question = {"question": QUESTION, "header": "Storage", "type": "choice"}
            return [("ask_user", {"questions": [question | {"options": OPTIONS}]})]
    return []


def _stream(cue: Cue) -> Events:
    def chunk(*parts: Json, **fields: str) -> Json:
        return {"candidates": [{"content": {"role": "model", "parts": parts}, **fields}]}

    for step in range(int(cue.argument) * 4 if cue.name == "slow" else 0):
        yield chunk({"text": f"Thought {step}.\n"})  # The same text again would pass for a loop.
        time.sleep(0.25)
    calls = [{"functionCall": {"name": name, "args": args}} for name, args in _calls(cue)]
    usage = {"promptTokenCount": 120, "candidatesTokenCount": 30, "totalTokenCount": 150}
    text = {"text": "One moment." if calls else cue.text}
    yield chunk(text, *calls, finishReason="STOP") | {"usageMetadata": usage}
