import subprocess
import sys

import pytest
import typer.main

from primarysite.cli.main import app
from support import IDH1, ROOT, command, maf, refusal, run, sql, tsv


@pytest.mark.parametrize("argument", ["--help", "status"])
def test_help_and_status_import_no_numerical_library(platform, argument):
    arguments = [sys.executable, "-X", "importtime", "-m", "primarysite", argument]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "scipy", "sklearn", "xgboost"}


def test_every_command_takes_json():
    def leaves(group):
        for own in group.commands.values():
            yield from leaves(own) if hasattr(own, "commands") else [own]

    commands = list(leaves(typer.main.get_command(app)))
    assert len(commands) > 20
    assert [own.name for own in commands if not any("--json" in option.opts for option in own.params)] == []


def test_without_services_a_command_says_what_to_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PRIMARYSITE_HOME", str(tmp_path))
    assert "primarysite up" in refusal("model", "list")
    assert not run("status")["is_up"]


def test_validate_describes_files_and_lists_every_problem(folder_of, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIMARYSITE_HOME", str(tmp_path))
    files = {"a.maf": maf(f"A {IDH1}"), "b.tsv": tsv("id A B", "cg01 0.5 0.1")}
    described = [
        (f["kind"], f["samples"], f["features"], f["build"], f["unit"])
        for f in run("validate", folder_of(files))["files"]
    ]
    assert described == [("mutations", 1, None, "hg19", None), ("methylation", 2, 1, None, "beta")]
    outcome = command("validate", folder_of(files | {"c.maf": "", "d.tsv": tsv("id C", "cg01 7")}))
    assert outcome.code == 1
    assert "c.maf, line 1" in outcome.err
    assert "d.tsv, line 2" in outcome.err


def test_the_demo_says_that_it_is_simulated_and_runs_twice(platform):
    first, second = command("demo"), command("demo")
    assert (first.code, second.code) == (0, 0)
    assert "simulated: these scores" in first.out
    assert "curl -H" in first.out
    assert "Nothing changed" in second.out
    explained = """SELECT count(DISTINCT id) FROM prediction JOIN prediction_evidence e ON e.prediction_id = id
                   JOIN prediction_vote v ON v.prediction_id = id WHERE model = 'demo-simulated' AND is_promoted"""
    assert sql(explained) == [(240,)]


@pytest.mark.parametrize(
    "words",
    ["job list", "job show {job_id}", "release list", "cohort list", "model list", "token list", "status"],
)
def test_listings_print_for_people(trained, words):
    outcome = command(*words.format_map(trained).split())
    assert outcome.code == 0
    assert outcome.out.strip()


def test_the_readmes_example_needs_no_server(tmp_path, monkeypatch):
    monkeypatch.setenv("PRIMARYSITE_HOME", str(tmp_path))
    outcome = command("classify", ROOT / "examples", "--panel", "IMPACT341")
    assert "LGG" in outcome.out
    assert "1p and 19q loss" in outcome.out
