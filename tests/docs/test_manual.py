"""The manual's other pages do what they say."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import webbrowser
from pathlib import Path

import numpy as np
import pytest

from primarysite.formats import registry
from primarysite.genome.builds import AUTOSOMES, chromosomes
from support import ROOT, command, maf, run, seg, tsv
from upstream import serving

# Caricatures in hg38: a driver, and the arms that are lost.
SIMULATED = {
    "TCGA-LGG": ("2 208248388 208248388 C T Missense_Mutation IDH1 p.R132H", {"1p", "19q"}),
    "TCGA-KIRC": ("3 10149804 10149804 C T Nonsense_Mutation VHL p.R161*", {"3p", "14q"}),
    "TCGA-THCA": ("7 140753336 140753336 A T Missense_Mutation BRAF p.V600E", {"22q"}),
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def beside_the_example(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gdc():
    rng = np.random.default_rng(0)
    with serving() as server:
        for number, (project, (driver, lost)) in enumerate(list(SIMULATED.items()) * 15):
            aliquot = f"TCGA-TU-{number:04}-01A-01D-0001-01"
            passengers = [f"1 {at} {at} C T Silent _ _" for at in rng.integers(1, 10**8, 8)]
            calls = maf(*(f"{aliquot} GRCh38 {call}" for call in [driver, *passengers]))
            arms = [
                f"{aliquot} {chrom} {start} {end} 99 {rng.normal(-0.6 * (chrom + arm in lost), 0.03):.3f}"
                for chrom in AUTOSOMES
                for length, p_end in [chromosomes("hg38")[chrom]]
                for arm, start, end in (("p", 1, p_end), ("q", p_end + 1, length))
            ]
            server.add_gdc(aliquot, "Masked Somatic Mutation", "x.maf", calls, project)
            server.add_gdc(
                aliquot, "Masked Copy Number Segment", "x.nocnv_grch38.seg.v2.txt", seg(*arms), project
            )
        yield server


def test_the_tutorial(platform, gdc, beside_the_example, monkeypatch):
    opened, printed = [], {}
    monkeypatch.setattr(webbrowser, "open", opened.append)
    extra = {
        "source add": ["--base-url", gdc.url, "--rate", 500],
        "train ensemble": ["--set", "units=32", "--set", "members=2"],
    }
    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        _, *words = shlex.split(re.sub(r"\b(tcga|three|site)\b", r"tutorial-\1", line))
        outcome = command(*words, *extra.get(" ".join(words[:2]), []))
        assert outcome.code == 0, (line, outcome.err)
        printed[words[0]] = outcome.out
    run("source", "remove", "tutorial-tcga")
    assert re.search(r"LGG +15 +15", printed["sql"])
    assert re.search(r"SIMULATED-1 +LGG", printed["classify"])
    assert "Lower-grade glioma" in Path("reports/SIMULATED-1.html").read_text()
    assert opened == printed["open"].splitlines()[:1]


def test_classifying_from_python(beside_the_example, capsys):
    exec(blocks("python.md", "python")[0], {})
    assert re.search(r"SIMULATED-1 +LGG .* confident", capsys.readouterr().out)


def test_the_example_of_a_format(read_texts, monkeypatch):
    own = {}
    exec(blocks("extending.md", "python")[0], own)
    formats = (registry.Format("my caller", own["recognise"], own["read"]), *registry.FORMATS)
    monkeypatch.setattr(registry.recognise, "__defaults__", (formats,))
    calls = read_texts(
        {"x.hg19.txt": tsv("Specimen Contig Locus Wild~type Mutant HUGO", "A chr12 49420000 C T MLL2")}
    )["mutations"]
    assert calls[["sample_id", "chrom", "gene"]].to_numpy().tolist() == [["A", "12", "KMT2D"]]


def test_the_schema_reference_is_the_databases(platform, capsys):
    runpy.run_path(str(ROOT / "scripts/schema_reference.py"), run_name="__main__")
    assert capsys.readouterr().out == (ROOT / "docs/schema.md").read_text(), (
        "Run scripts/schema_reference.py."
    )


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("cla", "classify"), ("token cr", "create"), ("train ens", "ensemble"), ("export c f --k", "--kind")],
)
def test_bash_completes(typed, offered):
    script = f"""
        eval "$(_PRIMARYSITE_COMPLETE=source_bash primarysite)"
        COMP_WORDS=(primarysite {typed}); COMP_CWORD={len(typed.split())}
        _primarysite_completion primarysite; echo "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert done.stdout.split() == [offered], done.stderr
