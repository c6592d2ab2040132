"""`@glrmask/node/transformers` under the real transformers.js, with the model exported to ONNX."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from hosts_support import END, QUESTIONS, ROOT, TOOLS_FOLDER, City, example


@pytest.fixture(scope="module")
def application(tmp_path_factory):
    """A folder in which both packages resolve by name, beside the model."""
    folder = tmp_path_factory.mktemp("application")
    links = {
        "node_modules/@glrmask/node": ROOT / "node",
        "node_modules/@huggingface": TOOLS_FOLDER / "transformers-js/node_modules/@huggingface",
        "smollm2": TOOLS_FOLDER / "smollm2",
    }
    for name, target in links.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(target)
    return folder


def node(application, *arguments):
    return subprocess.check_output(["node", *arguments], cwd=application, text=True)


@pytest.fixture(scope="module")
def outputs(application):
    shutil.copy(Path(__file__).with_name("transformers-js.mjs"), application)
    job = {"schema": City.model_json_schema(), "questions": QUESTIONS, "end": END}
    texts = json.loads(node(application, "transformers-js.mjs", json.dumps(job)))
    return {way: [City.model_validate_json(it).name for it in rows] for way, rows in texts.items()}


@pytest.mark.parametrize("way", ["inTurn", "atOnce", "batch"])
def test_one_processor_serves_every_prompt(outputs, way):
    assert outputs[way] == ["Paris", "Tokyo"]


def test_samples_are_valid(outputs):
    assert len(set(outputs["sampled"])) > 1


def test_the_guide_runs_and_its_types_fit(application):
    (application / "guide.mjs").write_text(example("transformers.js", "js"))
    assert node(application, "guide.mjs") in ("yes\n", "no\n")

    (application / "types.mts").write_text("""
import type { Constraint } from '@glrmask/node';
import { createLogitsProcessor } from '@glrmask/node/transformers';
import { LogitsProcessorList } from '@huggingface/transformers';
declare const constraint: Constraint;
new LogitsProcessorList().push(createLogitsProcessor(constraint));
// @ts-expect-error
new LogitsProcessorList().push(constraint);
""")
    options = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"]
    node(application, ROOT / "node/node_modules/typescript/bin/tsc", *options, "types.mts")
