"""A model behind an OpenAI-compatible server."""

from __future__ import annotations

import json
import os
import weakref
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from smtplan.llm.replies import Message, ModelError, Reply, as_reply
from smtplan.pddl.diagnostics import InputError, shortened

REPLY_TIMEOUT = 600.0
RETRIES = 3

_HOSTED = "https://api.openai.com/v1"
_CONNECT_TIMEOUT = 10.0
# A shorter key is a stand-in such as "x", and hiding that would garble the replies.
_SHORTEST_SECRET = 6
# Servers differ in what they call a reply that the model did not get to finish.
_UNFINISHED = ("length", "max_tokens", "model_length", "abort", "error", "insufficient_system_resource")
_STATUS_REASONS = {401: "unauthorised", 403: "unauthorised", 408: "model-timeout", 429: "rate-limited"}
_ADVICE = {401: "check OPENAI_API_KEY", 404: "check the model's name, and that the address ends in /v1"}


class ChatModel:
    """A function from messages to a `Reply`. Threads may share one.

    The key comes from OPENAI_API_KEY, and is taken out of whatever the server sends back. Rate limits,
    server errors, timeouts and broken connections are retried; after that the call raises `ModelError`.
    """

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        temperature: float | None = None,
        max_tokens: int | None = None,
        reply_timeout: float = REPLY_TIMEOUT,
        retries: int = RETRIES,
    ) -> None:
        self.name = name
        self._key = _key()
        url = base_url or os.environ.get("OPENAI_BASE_URL")
        if not url and not self._key:
            fix = "give the base URL of your own server, or set OPENAI_API_KEY to use OpenAI's"
            raise InputError.of("model", "no-server", "there is no server to ask", fix)
        url = url or _HOSTED
        self.address = self._hidden(_address(url))
        sampling = {"temperature": temperature, "max_tokens": max_tokens}
        self.sampling = {name: value for name, value in sampling.items() if value is not None}
        self._timeout = reply_timeout
        self._client = _connect(url, self._key, reply_timeout, retries)
        weakref.finalize(self, self._client.close)

    def __repr__(self) -> str:
        return f"ChatModel({self.name!r}, {self.address!r})"

    def __call__(self, messages: list[Message]) -> Reply:
        import openai

        try:
            return self._reply(self._post(messages))
        except openai.APITimeoutError:
            failure = ModelError("model-timeout", f"{self.address} gave no reply in {self._timeout:g} s")
        except openai.APIConnectionError as error:
            cause = self._quoted(str(error.__cause__ or error))
            failure = ModelError("model-unreachable", f"cannot reach {self.address}: {cause}")
        except openai.APIStatusError as error:
            failure = self._rejection(error.status_code, error.response.text)
        raise failure  # out here, so that no traceback shows the client's own error, which may quote the key

    def _post(self, messages: list[Message], limit_name: str = "max_tokens") -> str:
        import openai

        settings = {limit_name if name == "max_tokens" else name: n for name, n in self.sampling.items()}
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self.name,
                messages=[{**message, "content": _encodable(message["content"])} for message in messages],
                extra_body=settings,
            )
        except openai.BadRequestError as error:
            # Many local servers know only the old name of the limit, and some hosted models only the new.
            if limit_name == "max_tokens" and "max_completion_tokens" in error.response.text:
                return self._post(messages, "max_completion_tokens")
            raise
        return str(response.text)

    def _reply(self, body: str) -> Reply:
        match parsed(body):
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                text = self._hidden(_text_of(message.get("content")))
                finish = str(choice.get("finish_reason")).lower()
            case _:
                detail = f"{self.address} sent no chat completion: {self._quoted(_complaint_in(body))}"
                raise ModelError("bad-response", detail)
        if message.get("refusal") or finish == "content_filter":
            return Reply(self._hidden(_text_of(message.get("refusal"))) or text, "refused")
        return Reply(text, "cut-off") if finish in _UNFINISHED else as_reply(text)

    def _rejection(self, status: int, body: str) -> ModelError:
        reason = _STATUS_REASONS.get(status, "server-error" if status >= 500 else "request-rejected")
        detail = f"{self.address} answered {status}: {self._quoted(_complaint_in(body))}"
        return ModelError(reason, f"{detail}; {_ADVICE[status]}" if status in _ADVICE else detail)

    def _quoted(self, text: str) -> str:
        return shortened(self._hidden(text), 300).rstrip(".") or "(no message)"

    def _hidden(self, text: str) -> str:
        if len(self._key) >= _SHORTEST_SECRET:
            text = text.replace(self._key, "[key]")
        return _encodable(text)


def _key() -> str:
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError.of("model", "bad-key", "OPENAI_API_KEY holds a character that no key has")
    return key


def _address(url: str) -> str:
    """The URL without the parts that may hold a password."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        fix = "write it like http://127.0.0.1:8000/v1"
        raise InputError.of("model", "bad-url", "the base URL is not an HTTP address", fix)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _connect(url: str, key: str, timeout: float, retries: int) -> Any:
    try:
        import openai
    except ImportError:
        fix = "install smtplan with its `llm` extra, or run `pip install openai`"
        raise InputError.of("model", "missing-extra", "asking a server needs `openai`", fix) from None
    try:
        # A proxy named in the environment cannot reach a server on this machine.
        transport = openai.DefaultHttpxClient(trust_env=not _is_local(urlsplit(url).hostname or ""))
    except Exception as error:  # of many kinds; its text is left out, as it may quote a proxy's password
        message = f"the environment's proxy or certificate settings cannot be used ({type(error).__name__})"
        raise InputError.of(
            "model", "bad-proxy", message, "check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE"
        ) from None
    return openai.OpenAI(
        base_url=url,
        api_key=key or "none",  # the client insists on one, and a local server ignores it
        timeout=openai.Timeout(timeout, connect=min(timeout, _CONNECT_TIMEOUT)),
        max_retries=retries,
        http_client=transport,
    )


def _is_local(host: str) -> bool:
    try:
        return host in ("localhost", "0.0.0.0") or ip_address(host).is_loopback
    except ValueError:
        return False


def parsed(body: str | bytes) -> Any:
    """None for what is not JSON."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _complaint_in(body: str) -> str:
    match parsed(body):
        case {"error": {"message": text}} | {"error": text} | {"message": text} | {"detail": text}:
            return str(text)
        case None:
            return body
        case other:
            return json.dumps(other)  # written anew, since the server's own escapes could disguise the key


def _text_of(content: object) -> str:
    """Content is a string, or a list of parts of which some are text."""
    match content:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case list(parts):
            return "".join(map(_text_of, parts))
    return ""


def _encodable(text: str) -> str:
    """JSON can carry half a surrogate pair, which no file or request can hold."""
    return text.encode(errors="replace").decode()
