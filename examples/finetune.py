"""Fine-tune a model on the benchmark with TRL and LoRA, and score it before and after.

pip install -e '.[train]'
smtplan dataset generate -o benchmark --limit 5000
python examples/finetune.py benchmark --model HuggingFaceTB/SmolLM2-135M-Instruct --output tuned
"""

import argparse
from pathlib import Path

import torch
from datasets import Dataset, load_dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from trl import SFTConfig, SFTTrainer

from smtplan import dataset
from smtplan.llm import Reply


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds train.jsonl and test.jsonl")
    parser.add_argument("--model", required=True, help="a chat model's name on the Hub, or its folder")
    parser.add_argument("--output", required=True, type=Path, help="for the chats and the LoRA adapter")
    parser.add_argument("--steps", type=int, default=500, help="optimiser steps")
    parser.add_argument("--batch", type=int, default=8, help="chats in each step")
    parser.add_argument("--test-rows", type=int, default=100, help="how many rows to score")
    parser.add_argument("--max-tokens", type=int, default=3000, help="the longest reply")
    return parser.parse_args()


def training_data(options: argparse.Namespace) -> Dataset:
    """With prompt and completion apart, TRL takes the loss on the PDDL alone."""
    file = options.output / "chats.jsonl"
    dataset.export(options.folder / "train.jsonl", file, limit=options.steps * options.batch, overwrite=True)
    return load_dataset("json", data_files=str(file), split="train").map(
        lambda chat: {"prompt": chat["messages"][:-1], "completion": chat["messages"][-1:]},
        remove_columns="messages",
    )


def score(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, options: argparse.Namespace) -> str:
    def reply(messages: list[dict[str, str]]) -> Reply:
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).to(model.device)
        tokens = model.generate(**prompt, max_new_tokens=options.max_tokens, do_sample=False, use_cache=True)
        new = tokens[0, prompt["input_ids"].shape[1] :]
        text = tokenizer.decode(new, skip_special_tokens=True)
        return Reply(text, "whole" if len(new) < options.max_tokens else "cut-off")

    model.eval()
    rows = options.folder / "test.jsonl"
    return str(dataset.evaluate(rows, model=reply, limit=options.test_rows, concurrency=1))


def main() -> None:
    options, gpu = arguments(), torch.cuda.is_available()
    chats = training_data(options)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(
        options.model, dtype=torch.bfloat16 if gpu else torch.float32
    )
    model.to("cuda" if gpu else "cpu")
    print(f"Before training:\n{score(model, tokenizer, options)}\n")

    settings = SFTConfig(
        output_dir=str(options.output),
        max_steps=options.steps,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=options.batch,
        learning_rate=2e-4,
        max_length=None,  # a problem that is cut short would teach broken PDDL
        bf16=gpu,
        use_cpu=not gpu,
        logging_steps=min(10, options.steps),
        save_strategy="no",
        report_to="none",
    )
    lora = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM")
    trainer = SFTTrainer(model, settings, train_dataset=chats, processing_class=tokenizer, peft_config=lora)
    trainer.train()
    trainer.save_model()
    print(f"After training:\n{score(trainer.model, tokenizer, options)}")


if __name__ == "__main__":
    main()
