import json


def lines_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def splits_of(folder):
    return {file.stem: lines_of(file) for file in sorted(folder.glob("*.jsonl"))}


def write_lines(file, lines):
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return file
