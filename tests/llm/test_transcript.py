import json
from datetime import datetime

import pytest

from smtplan import InputError, refine
from tests.examples import BW_RAND_6, DOMAIN, ROOT
from tests.llm.scripted import A_ON_B, INVALID, VALID, Scripted, blocks

SAMPLE = ROOT / "tests" / "samples" / "transcript-1.jsonl"


def events_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_an_interrupted_run_loses_nothing(tmp_path):
    log, heard = tmp_path / "run.jsonl", []
    model = Scripted(INVALID, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        refine(DOMAIN, BW_RAND_6, model, transcript=log, on_event=heard.append)
    _, asked, answered, verdict, asked_again = events = events_in(log)
    assert [asked["content"], asked_again["content"]] == model.prompts and answered["content"] == INVALID
    assert verdict["validation"]["prefix"] == ["(pick-up b5)", "(stack b5 b3)"]
    assert heard == events and datetime.fromisoformat(verdict["time"]).tzinfo


def test_each_event_is_in_the_file_before_the_run_goes_on(tmp_path):
    log, lengths = tmp_path / "run.jsonl", []
    refine(
        DOMAIN,
        BW_RAND_6,
        Scripted(VALID),
        transcript=log,
        on_event=lambda _: lengths.append(len(events_in(log))),
    )
    assert lengths == [1, 2, 3, 4, 5]


def test_a_run_is_appended_even_after_half_a_line(tmp_path):
    log = tmp_path / "run.jsonl"
    log.write_text(torn := SAMPLE.read_text()[:-20])
    refine(DOMAIN, BW_RAND_6, Scripted(VALID), transcript=log)
    old, new = log.read_text()[: len(torn) + 1], log.read_text()[len(torn) + 1 :]
    assert old == torn + "\n" and [json.loads(line)["version"] for line in new.splitlines()] == [1] * 5


def test_another_kind_of_file_is_left_alone(tmp_path):
    (path := tmp_path / "problem.pddl").write_text(blocks())
    with pytest.raises(InputError, match="other than a transcript"):
        refine(DOMAIN, path, Scripted(A_ON_B), transcript=path)
    assert path.read_text() == blocks()


def test_the_kept_sample_replays_to_the_same_events():
    kept, fresh = events_in(SAMPLE), []
    replies = [event["content"] for event in kept if event.get("role") == "assistant"]
    reviews = (event for event in kept if event["event"] == "review")

    def confirm(draft):
        review = next(reviews)
        return review["decision"] == "accept" or getattr(draft, review["decision"])(review["text"])

    refine(DOMAIN, task="Put a on b.", model=Scripted(*replies), confirm=confirm, on_event=fresh.append)
    assert {event["event"] for event in kept} == {"start", "message", "draft", "review", "verdict", "result"}
    for old, new in zip(kept, fresh, strict=True):
        assert old.keys() <= new.keys()
        stable = old.keys() - {"time", "content", "feedback", "objections", "validation"}
        assert {key: old[key] for key in stable} == {key: new[key] for key in stable}
