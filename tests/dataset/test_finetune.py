"""Run by `make test-llm`, with the `train` extra installed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from smtplan import dataset
from tests.dataset.files import splits_of

pytestmark = pytest.mark.llm

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SCRIPT = Path(__file__).parents[2] / "examples" / "finetune.py"
CONFIG = """
domains: {blocksworld: {size: [2, 3], count: 1, init: on_table}}
splits: {train: 0.7, test: 0.3}
"""


def test_the_datasets_library_opens_the_splits(small, tmp_path):
    from datasets import load_dataset

    loaded = load_dataset("json", data_dir=str(small), cache_dir=str(tmp_path))
    assert {name: split.to_list() for name, split in loaded.items()} == splits_of(small)


def test_the_example_trains_an_adapter_and_scores_it(tmp_path):
    from safetensors.torch import load_file

    dataset.generate(CONFIG, tmp_path / "rows")
    options = ["--steps", "2", "--batch", "1", "--test-rows", "1", "--max-tokens", "8"]
    run = subprocess.run(
        [
            sys.executable,
            SCRIPT,
            tmp_path / "rows",
            "--model",
            MODEL,
            "--output",
            tmp_path / "tuned",
            *options,
        ],
        env={**os.environ, "HF_DATASETS_CACHE": str(tmp_path / "cache"), "HF_HUB_DISABLE_TELEMETRY": "1"},
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert run.returncode == 0, run.stderr
    before, after = run.stdout.split("After training:")
    # Eight tokens hold no problem, so this shows that both rounds of scoring ran, and no gain.
    assert "1 row: 0.0% parseable" in before
    assert "1 row: 0.0% parseable" in after
    weights = load_file(tmp_path / "tuned" / "adapter_model.safetensors")
    assert any(matrix.any() for name, matrix in weights.items() if "lora_B" in name)  # they start at zero
