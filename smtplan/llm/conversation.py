"""One chat with a model, recorded message by message."""

from __future__ import annotations

from smtplan.llm.answers import declines
from smtplan.llm.replies import Message, Model, Reply, as_reply
from smtplan.llm.transcript import Transcript


class Conversation:
    def __init__(self, model: Model, transcript: Transcript, stage: str) -> None:
        self._model, self._transcript, self._stage = model, transcript, stage
        self._messages: list[Message] = []

    def ask(self, prompt: str) -> Reply:
        self._messages.append({"role": "user", "content": prompt})
        self._transcript.record("message", stage=self._stage, role="user", content=prompt)
        reply = as_reply(self._model([dict(message) for message in self._messages]))
        if reply.whole and declines(reply.text):
            reply = Reply(reply.text, "refused")
        self._transcript.record(
            "message", stage=self._stage, role="assistant", content=reply.text, ending=reply.ending
        )
        # Some servers turn down a history with a blank message in it.
        self._messages.append({"role": "assistant", "content": reply.text.strip() or "(nothing)"})
        return reply
