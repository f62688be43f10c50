"""What `smtplan batch` costs beside a plain loop, how it scales, and what ten million rows would need.

Every figure is of a whole process, from its start to its last line of output. `--limit` is the number of
rows that are timed; memory is compared at half of that and at five times as many.
"""

from __future__ import annotations

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from harness import arguments, rows, run_process, show_table

import smtplan

MANY = 10_000_000
PLAIN_LOOP = """
import json, sys, smtplan
with open(sys.argv[1]) as rows, open(sys.argv[2], "w") as output:
    for row in map(json.loads, rows):
        result = smtplan.validate(row["domain"], row["problem"], row["plan"])
        print(json.dumps({"id": row["id"], **result.to_dict()}), file=output)
"""


class Peaks(NamedTuple):
    parent: float
    worker: float


def generated_rows() -> Iterator[dict[str, Any]]:
    """A new tower to rebuild in each row. Half of the plans lack a step."""
    domain = (Path(smtplan.__file__).parent / "domains" / "blocksworld-4ops.pddl").read_text()
    rng = random.Random(0)
    while True:
        start = [f"b{n}" for n in rng.sample(range(1000), rng.randint(4, 9))]
        goal = rng.sample(start, len(start))
        before, after = list(pairwise(start)), list(pairwise(goal))
        steps = [step for x, y in before for step in (f"(unstack {x} {y})", f"(put-down {x})")]
        steps += [step for x, y in reversed(after) for step in (f"(pick-up {x})", f"(stack {x} {y})")]
        if rng.random() < 0.5:
            del steps[rng.randrange(len(steps))]
        init, wanted = (" ".join(f"(on {x} {y})" for x, y in pairs) for pairs in (before, after))
        problem = (
            f"(define (problem p) (:domain blocksworld-4ops) (:objects {' '.join(start)})"
            f" (:init (arm-empty) (clear {start[0]}) {init} (on-table {start[-1]})) (:goal (and {wanted})))"
        )
        yield {"domain": domain, "problem": problem, "plan": "\n".join(steps)}


def corpus_rows(corpus: Path) -> Iterator[dict[str, Any]]:
    """Models' unedited replies, over and over."""
    domains = {path.name: path.read_text() for path in (corpus / "llm" / "domains").iterdir()}
    for row in cycle(rows(corpus / "llm" / "plans.jsonl.gz")):
        yield {"domain": domains[row["domain"]], "problem": row["problem"], "plan": row["response"]}


def write_input(path: Path, corpus: Path | None, count: int) -> Path:
    with path.open("w") as file:
        for number, row in enumerate(islice(corpus_rows(corpus) if corpus else generated_rows(), count)):
            print(json.dumps({"id": number, **row}), file=file)
    return path


def batch(source: Path, *options: str) -> list[str | Path]:
    output = source.with_suffix(".out")
    return [
        sys.executable,
        "-m",
        "smtplan",
        "batch",
        "validate",
        source,
        "-o",
        output,
        "--overwrite",
        *options,
    ]


def fastest(commands: dict[str, list[str | Path]], output: Path, rounds: int) -> dict[str, float]:
    """The seconds of each command. They take turns, to share any busy spell, and must write the same."""
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    written = set()
    for _ in range(rounds):
        for name, command in commands.items():
            output.unlink(missing_ok=True)
            finished = run_process(command)
            assert finished.status == 0, f"{name} ended with status {finished.status}"
            seconds[name].append(finished.seconds)
            written.add(hash(output.read_bytes()))
    assert len(written) == 1, "the outputs differ"
    return {name: min(times) for name, times in seconds.items()}


def speeds(source: Path, rounds: int) -> dict[str, float]:
    from distributed import LocalCluster

    output = source.with_suffix(".out")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    commands = {
        "plain loop": [sys.executable, "-c", PLAIN_LOOP, source, output],
        "one job": batch(source, "--jobs", "1"),
        "two jobs": batch(source, "--jobs", "2"),
    }
    seconds = fastest(commands, output, rounds)
    expected = output.read_bytes()
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        on_dask = {"Dask, two workers": batch(source, "--scheduler", cluster.scheduler_address)}
        seconds |= fastest(on_dask, output, rounds)
    assert output.read_bytes() == expected, "Dask's output differs"
    return seconds


def watched(source: Path) -> tuple[Peaks, float]:
    """The peak megabytes of a run with one job, and the seconds of CPU that its parent process used."""
    parent = worker = cpu = 0.0
    with psutil.Popen(batch(source, "--jobs", "1"), stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                parent = max(parent, process.memory_info().rss)
                worker = max([worker, *(child.memory_info().rss for child in process.children())])
                cpu = sum(process.cpu_times()[:2])
            except psutil.NoSuchProcess:
                pass
            time.sleep(0.05)
    assert process.returncode == 0
    return Peaks(parent / 2**20, worker / 2**20), cpu


def show_speed(seconds: dict[str, float], count: int) -> None:
    body = [(name, time, 1000 * time / count, f"{count / time:,.0f}") for name, time in seconds.items()]
    show_table(f"{count:,} rows", ["Run", "Seconds", "ms a row", "Rows a second"], body)
    loop, one, two, dask = seconds.values()
    ratios = [
        ("time of one job / time of the plain loop", one / loop, "at most 1.3"),
        ("throughput of two jobs / of one", one / two, "at least 1.7"),
        ("Dask's overhead beside two jobs, ms a row", f"{1000 * (dask - two) / count:.3f}", ""),
    ]
    show_table("Ratios", ["Measure", "Value", "Target"], ratios)


def show_forecast(
    seconds: dict[str, float], count: int, peaks: Peaks, parent_cpu: float, size: float
) -> None:
    """`parent_cpu` and `size` are seconds and bytes for one row."""
    body = [(f"hours, {name}", MANY * time / count / 3600) for name, time in seconds.items()]
    body += [
        ("hours at the least, set by the one process that reads and writes", MANY * parent_cpu / 3600),
        ("workers that this process can keep busy", seconds["one job"] / count / parent_cpu),
        ("MB of memory, two jobs", peaks.parent + 2 * peaks.worker),
        ("GB of output", MANY * size / 1e9),
    ]
    show_table(f"{MANY:,} such rows would need", ["What", "Amount"], body)


def main() -> None:
    parser = arguments(__doc__, limit=20_000)
    parser.add_argument("--rounds", type=int, default=3, help="each run is timed this often")
    options = parser.parse_args()
    count, few, many = options.limit, options.limit // 2, options.limit * 5
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "rows.jsonl"
        seconds = speeds(write_input(source, options.corpus, count), options.rounds)
        show_speed(seconds, count)
        small, small_cpu = watched(write_input(source, options.corpus, few))
        large, large_cpu = watched(write_input(source, options.corpus, many))
        size = source.with_suffix(".out").stat().st_size / many
    body = [(f"{few:,}", *small, sum(small)), (f"{many:,}", *large, sum(large))]
    body.append(("ratio", large.parent / small.parent, large.worker / small.worker, sum(large) / sum(small)))
    show_table("Peak memory in MB", ["Rows", "Parent", "Worker", "Together"], body)
    show_forecast(seconds, count, large, (large_cpu - small_cpu) / (many - few), size)


if __name__ == "__main__":
    main()
