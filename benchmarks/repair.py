"""Repair invalid plans: how many are settled in time, how many in provably fewest edits, and how fast."""

from __future__ import annotations

import random
import statistics
from collections import defaultdict

from harness import arguments, percentile, rows, sample, show_table, timed
from validation import generated_case

import smtplan

DOMAINS = ("planbench-blocksworld.pddl", "planbench-logistics.pddl")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--timeout", type=float, default=10)
    options = parser.parse_args()
    if options.corpus:
        folder = options.corpus / "llm"
        invalid = [
            row for row in rows(folder / "plans.jsonl.gz") if row["domain"] in DOMAINS and not row["valid"]
        ]
        cases = [
            (row["domain"], folder / "domains" / row["domain"], row["problem"], row["plan"])
            for row in invalid
        ]
    else:
        rng = random.Random(0)
        made = [generated_case(rng, rng.randint(4, 12)) for _ in range(200)]
        cases = [
            ("generated blocksworld", case.domain, case.problem, case.plan) for case in made if not case.valid
        ]
    groups = defaultdict(list)
    for name, domain, problem, plan in sample(cases, options.limit):
        result, seconds = timed(smtplan.repair, domain, problem, plan, timeout=options.timeout)
        assert not result.repaired or smtplan.validate(domain, problem, result.plan).valid
        groups[name].append((result, seconds))
    table = []
    for name, group in [*groups.items(), ("all", [each for part in groups.values() for each in part])]:
        results, seconds = zip(*group, strict=True)
        counts = [sum(result.repaired is verdict for result in results) for verdict in (True, False, None)]
        times = [statistics.median(seconds), percentile(seconds, 0.9), max(seconds)]
        table.append([name, len(group), *counts, sum(result.fewest for result in results), *times])
    columns = [
        "Domain",
        "Plans",
        "Repaired",
        "No repair",
        "Unknown",
        "Fewest proved",
        "Median s",
        "90th s",
        "Most s",
    ]
    show_table(f"Repair within {options.timeout:g} s", columns, table)


if __name__ == "__main__":
    main()
