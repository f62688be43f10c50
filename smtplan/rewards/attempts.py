"""One reply together with what it is judged against."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from smtplan.batch.cells import plain

Parts: TypeAlias = dict[str, float | None]
"""Each part that was asked for, from 0 to 1. None is unknown, and a part that is left out is 0."""

_SHORTEST_ECHO = 40  # characters; a shorter prompt may well occur in an honest answer


class Attempt(NamedTuple):
    reply: str
    prompts: tuple[str, ...]
    columns: Mapping[str, Any]
    root: Path

    @classmethod
    def of(cls, completion: object, prompt: object, columns: Mapping[str, Any]) -> Attempt:
        """Both may be text or messages. Of a conversation, only the model's last message is its reply."""
        said = [text for role, text in _messages(completion, "assistant") if role == "assistant"]
        asked = tuple(
            plain(text, "prompt").strip() for role, text in _messages(prompt, "user") if role != "assistant"
        )
        return cls(plain(said[-1], "reply") if said else "", asked, columns, Path.cwd())

    @property
    def echoed(self) -> list[str]:
        """The prompt's messages of which the reply holds a copy."""
        long = [prompt for prompt in self.prompts if len(prompt) >= _SHORTEST_ECHO]
        return [prompt for prompt in long if _squeezed(prompt) in _squeezed(self.reply)]

    @property
    def own_words(self) -> str:
        """The reply without any copy of the prompt, whose worked examples would count as an answer."""
        reply = self.reply
        for prompt in self.echoed:
            reply = re.sub(r"\s*".join(map(re.escape, _squeezed(prompt))), "\n", reply, flags=re.IGNORECASE)
        return reply


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())


def _messages(conversation: object, role: str) -> Iterator[tuple[str, str]]:
    if isinstance(conversation, str):
        yield role, conversation
    for message in [conversation] if isinstance(conversation, Mapping) else _items(conversation):
        if isinstance(message, Mapping):
            yield message.get("role", role), _text(message.get("content"))


def _text(content: object) -> str:
    """Content is text, or a list of blocks of which some are text."""
    if isinstance(content, str):
        return content
    blocks = [
        block for block in _items(content) if isinstance(block, Mapping) and block.get("type") == "text"
    ]
    return "".join(str(block.get("text") or "") for block in blocks)


def _items(value: object) -> Sequence[object]:
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if isinstance(value, list | tuple) else ()
