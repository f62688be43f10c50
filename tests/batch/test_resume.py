import fcntl
import shutil
from functools import partial
from pathlib import Path

import pytest

from smtplan import InputError
from smtplan.batch import score_file
from tests.batch.rows import PLANS, TEXTS, plan_rows, read_lines, write_rows
from tests.examples import DOMAIN, ROOT

IDS = ["twice", "twice", None, None, 7, "7", 1.5, ["a", 1], "é"]
ROWS = [{**row, "id": id} for row, id in zip(plan_rows(len(IDS)), IDS, strict=True)]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    score_file("validate", ROWS, folder / "out", jobs=1)
    return folder


@pytest.fixture
def output(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run") / "out"


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def resume(rows, output, **options):
    return score_file("validate", rows, output, resume=True, jobs=1, **options)


@pytest.mark.parametrize(("whole", "torn"), [(0, b'{"i'), (3, b'{"id": null, "va'), (8, b"\0\0\0"), (9, b"")])
def test_a_torn_line_is_done_again(finished, output, whole, torn):
    output.write_bytes(b"".join(output.read_bytes().splitlines(keepends=True)[:whole]) + torn)
    seen = []
    tally = resume(ROWS, output, progress=lambda tally: seen.append(tally.rows))
    assert (tally.resumed, tally.rows, tally.outcomes["yes"], seen) == (whole, 9, 3, [*range(1, 10)])
    assert files(output.parent) == files(finished)


def test_the_page_counts_resumed_rows_too(output, tmp_path):
    rows = [{**row, "Model": "<small>" if n < 3 else "large"} for n, row in enumerate(ROWS)]
    output.write_bytes(output.read_bytes()[:3000])
    assert 0 < resume(rows, output, html=tmp_path / "resumed.html", by=["MODEL"]).resumed < 9
    score_file("validate", rows, tmp_path / "new", jobs=1, html=tmp_path / "new.html", by=["model"])
    page = (tmp_path / "resumed.html").read_text()
    assert page == (tmp_path / "new.html").read_text()
    assert all(text in page for text in ("&lt;small&gt;", "large", "33.3%", "invalid: precondition"))


def test_rows_added_to_the_input_are_scored(output):
    assert resume([*ROWS, ROWS[0]], output).resumed == 9
    assert resume([*ROWS, ROWS[0]], output).resumed == 10


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (ROWS[:5], {}, "more lines than the input has rows"),
        (ROWS[1:], {}, "its line 1 answers"),
        (ROWS[2:], {}, 'has id "twice", and row 1 of the input has id null'),
        ([*ROWS[:8], {**ROWS[8], "plan": PLANS[0]}], {}, "row 9 of the input is not the row"),
        (ROWS, {"strict": True}, "another setting of `strict`"),
        (ROWS, {"spec": "(always (arm-empty))"}, "another setting of `spec`"),
        (ROWS, {"domain": DOMAIN}, "another setting of `domain`"),
    ],
    ids=range(7),
)
def test_another_run_is_not_resumed(finished, output, rows, options, cause):
    with pytest.raises(InputError, match=cause):
        resume(rows, output, **options)
    assert files(output.parent) == files(finished)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("validate", {"domain": "domain.pddl", "problem": "problem.pddl", "plan_file": "plan.txt"}),
        ("validate", {**TEXTS, "plan": "", "spec": ["(always (arm-empty))", "rule.ltl"]}),
        ("equiv", {"domain": TEXTS["domain"], "a": TEXTS["problem"], "b_file": "problem.pddl"}),
    ],
)
def test_a_row_is_not_resumed_once_a_file_that_it_names_has_changed(tmp_path, name, cells):
    texts = {"domain.pddl": TEXTS["domain"], "problem.pddl": TEXTS["problem"], "plan.txt": PLANS[0]}
    texts["rule.ltl"] = "(sometime (arm-empty))\n"
    named = {file: text for file, text in texts.items() if file in str(cells)}
    run = partial(score_file, name, [cells], tmp_path / "out", resume=True, jobs=1)

    def root(folder, texts):
        (tmp_path / folder).mkdir(exist_ok=True)
        for file, text in texts.items():
            (tmp_path / folder / file).write_text(text)
        return tmp_path / folder

    assert run(root=root("first", named)).outcomes.keys() <= {"yes", "no"}
    assert run(root=root("moved", {f: text.replace("\n", "\r\n") for f, text in named.items()})).resumed == 1
    with pytest.raises(InputError, match="a file that row 1 of the input names has changed, or --root"):
        run(root=root("empty", {}))
    for file, text in named.items():
        with pytest.raises(InputError, match="has changed"):
            run(root=root("first", {**named, file: f"{text} (on b1 b2)"}))


def test_a_file_that_was_missing_counts_as_changed_once_it_is_there(tmp_path):
    rows = [{**TEXTS, "plan_file": tmp_path / "plan"}]
    assert [resume(rows, tmp_path / "out").resumed for _ in range(2)] == [0, 1]
    (tmp_path / "plan").write_text(PLANS[0])
    with pytest.raises(InputError, match="has changed"):
        resume(rows, tmp_path / "out")


def test_results_without_their_record_are_matched_by_id(finished, output):
    Path(f"{output}.resume").unlink()
    output.write_bytes(output.read_bytes()[:-9])
    with pytest.raises(InputError, match="has id"):
        resume(ROWS[2:], output)
    assert resume(ROWS, output).resumed == 8
    assert output.read_bytes() == (finished / "out").read_bytes()


def test_a_record_that_is_too_short_is_not_added_to(output):
    record = Path(f"{output}.resume")
    record.write_bytes(b"".join(record.read_bytes().splitlines(keepends=True)[:4]))
    assert [resume([*ROWS, ROWS[0]], output).resumed for _ in range(2)] == [9, 10]


@pytest.mark.parametrize(
    "text",
    [
        "my notes",
        "my notes\n",
        '{"id": "twice", "error": "oops"}\n',
        '{"id": "twice", "plan": ""}\n',
        '{"id": "twice"}',
    ],
)
def test_a_file_of_something_else_is_not_cut(tmp_path, text):
    (tmp_path / "out").write_text(text)
    with pytest.raises(InputError, match="no result of `batch validate`"):
        resume(ROWS, tmp_path / "out")
    assert files(tmp_path) == {"out": text.encode()}


def test_results_are_replaced_only_when_asked(command, finished, output, tmp_path):
    arguments = ["batch", "validate", write_rows(tmp_path / "in", plan_rows(1)), "-o", output]
    status, _, err = command(*arguments)
    assert (status, "--resume" in err, files(output.parent)) == (2, True, files(finished))
    assert command(*arguments, "--overwrite").status == 0
    assert "1 row, 1 of them from before" in command(*arguments, "--resume").err


def test_two_runs_cannot_share_an_output(output):
    with output.open() as other:
        fcntl.flock(other, fcntl.LOCK_EX)
        with pytest.raises(InputError, match="another run"):
            resume(ROWS, output)


@pytest.mark.parametrize("name", ["validate", "equiv"])
def test_a_stored_run_can_be_resumed_and_its_keys_are_still_written(name, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "samples" / "batch-1", tmp_path / "sample")
    rows, stored = folder / f"{name}.csv", folder / f"{name}.jsonl"
    assert score_file(name, rows, stored, resume=True).resumed == len(read_lines(stored)) > 2
    score_file(name, rows, tmp_path / "new", jobs=1)
    for old, new in zip(read_lines(stored), read_lines(tmp_path / "new"), strict=True):
        assert old.keys() <= new.keys()
        assert old.get("error", {}).keys() <= new.get("error", {}).keys()
        assert all(old.get(key) == new.get(key) for key in ("id", "valid", "equivalent", "step"))
