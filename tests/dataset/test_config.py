from pathlib import Path

import pytest

from smtplan import InputError
from smtplan.dataset.config import read_config

GOOD = """\
seed: 3
domains:
  gripper:
    init: [one_room, holding]
    goal: pickup
    size: [5, 9]
    count: 2
splits:
  train: 1
  test: {goal: pickup}
"""


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("seed: 3", "sead: 3", "1:1: error[unknown-name]: there is no key `sead` here; did you mean `seed`?"),
        ("seed: 3", "seed: yes", "1:7: error[bad-value]: expected a whole number"),
        ("seed: 3", "version: 2", "1:10: error[version]"),
        ("seed: 3", "seed: 3\nseed: 4", "2:1: error[duplicate]"),
        ("seed: 3", "shuffle: 3", "1:10: error[bad-value]: expected `true` or `false`, found `3`"),
        ("gripper:", "griper:", "3:3: error[unknown-name]: there is no domain with families `griper`"),
        ("holding]", "holdng]", "4:22: error[unknown-name]: there is no init family `holdng` here; did you"),
        ("holding]", "pickup]", "4:22: error[unknown-name]: there is no init family `pickup` here; choose"),
        ("holding]", "juggle]", "4:22: error[no-task]: the start `juggle` goes with none of these goals"),
        ("goal: pickup\n", "goal: [pickup, swap]\n", "5:20: error[no-task]: the goal `swap` goes with none"),
        ("holding]", "holding", "5:9: error[syntax]: it is not YAML"),
        ("[5, 9]", "[9, 5]", "6:11: error[bad-value]: expected one number, or `[smallest, largest]`"),
        ("[5, 9]", "[1, 9]", "6:12: error[bad-value]: expected a whole number from 3 to 1,000, found `1`"),
        ("[5, 9]", "[]", "6:11: error[bad-value]: the list is empty"),
        (
            "seed: 3",
            "shuffle: 'true'",
            "1:10: error[bad-value]: expected `true` or `false`, found the quoted",
        ),
        ("seed: 3", "SEED: 3", "1:1: error[unknown-name]: there is no key `SEED` here; did you mean `seed`?"),
        ("count: 2", "count:", "7:11: error[bad-value]: expected a whole number from 1 to"),
        ("    count: 2\n", "", "4:5: error[missing-key]: `count` is missing"),
        ("train: 1", "train: 0.5", "9:3: error[bad-shares]: the shares add up to 0.5"),
        ("train: 1", "train: 80", "9:10: error[bad-value]: expected a share"),
        ("train: 1", "../train: 1", "9:3: error[bad-name]"),
        ("{goal: pickup}", "{goal: swap}", "10:16: error[unknown-name]: there is no goal `swap` here"),
        (GOOD, "- 1", "1:1: error[bad-value]: expected lines of the form `key: value`, found a list"),
        (GOOD, "&a {<<: *a}", "1:1: error[bad-value]: a mapping is merged into itself"),
        (GOOD, "", " error[empty]"),
    ],
)
def test_a_mistake_is_reported_at_its_place(command, tmp_path, old, new, complaint):
    config = tmp_path / "mine.yaml"
    config.write_text(GOOD.replace(old, new))
    status, _, err = command("dataset", "generate", config, "-o", tmp_path / "out")
    assert status == 2
    assert err.startswith(f"{config}:{complaint}")
    assert not (tmp_path / "out").exists()


def test_an_item_pairs_its_starts_with_its_goals():
    orders = read_config(GOOD).orders
    assert [(o.init, o.goal, o.sizes, o.count) for o in orders] == [
        ("one_room", "pickup", range(5, 10), 2),
        ("holding", "pickup", range(5, 10), 2),
    ]


def test_anchors_and_merges():
    config = "domains: {gripper: [&a {init: swap, size: 6, count: 2}, {<<: *a, size: 8}]}"
    assert [(o.sizes[0], o.count) for o in read_config(config).orders] == [(6, 2), (8, 2)]


def test_a_file_name_given_as_text_gets_a_hint():
    with pytest.raises(InputError, match=r"pass Path\('mine.yaml'\)"):
        read_config("mine.yaml")


def test_a_configuration_of_version_1_opens():
    config = read_config(Path(__file__).parents[1] / "samples" / "dataset-config-1.yaml")
    assert (len(config.orders), config.splits.names) == (3, ["train", "validation", "test"])
