"""How each provider departs from the plain mock: `model.interfere = providers.deepseek(model)`."""

import json
import re


def error(status, message, type=None, code=None, param=None):
    fields = {"message": message, "type": type, "param": param, "code": code}
    return status, json.dumps({"error": fields}).encode()


def completion(content, finish="stop", prompt_tokens=0, **more):
    choice = {"message": {"content": content, **more}, "finish_reason": finish}
    return 200, json.dumps({"choices": [choice], "usage": {"prompt_tokens": prompt_tokens}}).encode()


def tokens(*texts):
    """About as a tokenizer counts: short words, marks and Chinese characters are one each."""
    return sum(len(re.findall(r"[A-Za-z]{1,7}|\S", text)) for text in texts)


def prompt_tokens(body):
    return tokens(*(message["content"] for message in body["messages"]))


def _chat(model, body, thinks, limit="max_tokens", read=None):
    """Thinking takes 200 tokens, which count against the limit."""
    read = read or prompt_tokens(body)
    if thinks and body.get(limit, 200) < 200:
        return completion("", "length", read, reasoning_content="Let me")
    return completion(model.answer, "stop", read, reasoning_content="Let me see." if thinks else None)


def deepseek(model):
    def answer(body):
        if body["model"] not in ("deepseek-flash", "deepseek-v4-pro"):
            message = f"The supported API model names are deepseek-flash, but you passed {body['model']}."
            return error(400, message, "invalid_request_error", "invalid_request_error")
        return _chat(model, body, body.get("thinking") != {"type": "disabled"})

    return answer


def openai(model):
    """With a reasoning model."""

    def answer(body):
        if "input" in body:
            return None
        for field, code in (("max_tokens", "unsupported_parameter"), ("temperature", "unsupported_value")):
            if field in body:
                return error(400, f"Unsupported: '{field}'", "invalid_request_error", code, field)
        return _chat(model, body, body.get("reasoning_effort") != "none", "max_completion_tokens")

    return answer


def ollama(model, context=4096, halves=False):
    """It cuts a long prompt to the context or, in later versions, to half, and answers all the same."""

    def answer(body):
        if "input" in body:
            return None
        cut = (context // 2 + 2 if halves else context) if prompt_tokens(body) > context else None
        return _chat(model, body, body.get("reasoning_effort") != "none", read=cut)

    return answer


def llama_cpp(model, context=4096):
    """With a template that opens the thoughts itself, so that the reply has only their closing tag."""

    def answer(body):
        if "input" in body:
            too_large = "input is too large to process. increase the physical batch size"
            return (
                error(500, too_large, "server_error", 500) if max(map(tokens, body["input"])) > 512 else None
            )
        if prompt_tokens(body) > context:
            return error(
                400, "the request exceeds the available context size", "exceed_context_size_error", 400
            )
        if body.get("chat_template_kwargs") == {"enable_thinking": False}:
            return completion(f"</think>\n\n{model.answer}")
        if body["max_tokens"] < 200:
            return completion("Okay, the user", "length")
        return completion(f"Okay, so {{this}} is what they want.\n</think>\n\n{model.answer}")

    return answer


def dashscope(model):
    def answer(body):
        if len(body.get("input", [])) > 10:
            message = "batch size is invalid, it should not be larger than 10.: input.contents"
            return error(400, message, "InvalidParameter", "InvalidParameter")
        if "messages" in body and body.get("enable_thinking") is not False:
            message = "parameter.enable_thinking must be set to false for non-streaming calls"
            return error(400, message, "invalid_request_error", "invalid_parameter_error")
        return None

    return answer
