"""The blocks of docs/recipes.md and docs/training.md run in order, with no error and no warning.

A `text` block shows how the output of the block before it ends. A block that needs PyTorch is only
compiled.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import candymill

ROOT = Path(__file__).parents[2]
SHELLS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-W", "default", "-c"]}


def run_page(name, folder):
    """Runs the blocks of one page of the manual in `folder`."""
    (folder / "data").symlink_to(ROOT / "data")
    cache = folder / "cache"
    env = os.environ | {"HF_HOME": str(cache), "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
    page = (ROOT / "docs" / name).read_text()
    output = ""
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.M | re.S):
        if language == "text":
            assert output.endswith(code)
            continue
        if re.search(r"^from (trl|transformers) import", code, re.M):
            compile(code, name, "exec")
            continue
        done = subprocess.run(
            [*SHELLS[language], code],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        output = done.stdout
        said = done.stdout + done.stderr
        assert done.returncode == 0, code + said
        # A pipeline's status hides an error in any command but its last.
        assert not re.search("warn|error|deprecat", said, re.I), code + said


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Runs the recipes, and returns the folder that they leave behind."""
    folder = tmp_path_factory.mktemp("recipes")
    run_page("recipes.md", folder)
    return folder


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_judge_names_the_solutions_fault(folder):
    mistakes = {record["mistake"] for record in records(folder / "graded.ndjson")}
    assert mistakes == {"ok", "rows_first"}


def test_the_shrunken_board_is_small_and_still_fails(folder, command):
    [graded] = command("check", folder / "small.ndjson")
    assert not graded["correct"]
    assert len(graded["board"]) * len(graded["board"][0]) <= 25


def test_a_board_without_a_reply_counts_as_wrong(folder):
    marked = records(folder / "marked.ndjson")
    lost = [number for number, record in enumerate(marked) if record["reason"] == "missing"]
    assert lost == [0, 100]


def test_each_model_is_right_down_to_its_own_depth(folder):
    for record in records(folder / "marked.ndjson"):
        if record["response"]:
            is_shallow = record["rounds"] <= {"small": 8, "large": 15}[record["model"]]
            assert record["mistake"] == ("ok" if is_shallow else "stopped_early")
    table = (folder / "by-depth.csv").read_text().splitlines()
    assert table[0] == "rounds,large,small"
    assert "10,1.0,0.0" in table


def test_the_training_page_ends_in_a_report_by_model_and_depth(tmp_path, command):
    # These stand in for the replies of the page's two models.
    with open(tmp_path / "replies.ndjson", "w") as replies:
        for case in command("generate", "-n", "48", "--rounds", "1-8"):
            for model, reply in ("base", "No."), ("sft", candymill.solution(case["board"])):
                print(json.dumps(case | {"model": model, "reply": reply}), file=replies)
    run_page("training.md", tmp_path)
    groups = json.loads((tmp_path / "score.json").read_text())["graded"]["by_group"]
    assert [(group["correct"], len(group["by_rounds"])) for group in groups] == [(0, 8), (48, 8)]
    assert (tmp_path / "score.html").exists()


def test_dataframes_read_a_folder_of_shards_without_its_notes(tmp_path):
    page = (ROOT / "docs/shards.md").read_text()
    making = re.search(r"^```console\n(.*?)^```$", page, re.M | re.S)[1]
    reading = re.search(r"^```python\n(.*?)^```$", page, re.M | re.S)[1]
    commands = "\n".join(re.findall(r"^\$ (.*)", making, re.M))
    subprocess.run([*SHELLS["sh"], commands], cwd=tmp_path, check=True)
    assert list((tmp_path / "stable/.candymill").iterdir())
    # The example counts the records itself.
    subprocess.run([*SHELLS["python"], reading], cwd=tmp_path, check=True)
