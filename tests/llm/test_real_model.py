"""The model is too small to plan, so this shows only that messages get through and bad replies fail."""

import json

import pytest

from smtplan.llm import ChatModel
from tests.examples import BW_RAND_6, DOMAIN
from tests.llm.real_server import MODEL, real_server

pytestmark = [pytest.mark.llm, pytest.mark.usefixtures("loopback_only")]


@pytest.fixture(scope="module")
def url():
    with real_server() as url:
        yield url


def test_a_whole_reply_is_told_from_one_at_the_token_limit(url):
    question = [{"role": "user", "content": "What is the capital of France?"}]
    whole = ChatModel(MODEL, url, temperature=0, max_tokens=200)(question)
    assert whole.ending == "whole" and "Paris" in whole.text
    assert ChatModel(MODEL, url, temperature=0, max_tokens=3)(question).ending == "cut-off"


def test_the_loop_turns_down_what_the_model_writes(url, command, tmp_path):
    log = tmp_path / "run.jsonl"
    options = ["--model", MODEL, "--base-url", url, "--temperature", 0, "--max-tokens", 48]
    run = command("refine", DOMAIN, BW_RAND_6, *options, "--max-rounds", 2, "--transcript", log, "--json")
    result = json.loads(run.out)
    assert (run.status, result["reason"], result["plan"]) == (1, "round-limit", None)
    assert [bool(round["reply"].strip()) for round in result["rounds"]] == [True, True]
    events = [json.loads(line)["event"] for line in log.read_text().splitlines()]
    assert events == ["start", *["message", "message", "verdict"] * 2, "result"]


def test_a_model_that_the_server_lacks_is_reported(url, command):
    run = command("refine", DOMAIN, BW_RAND_6, "--model", "another", "--base-url", url)
    assert run.status == 3 and "answered 400" in run.out
