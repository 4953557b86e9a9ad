"""Reference tables."""

from typing import Annotated, Any

import typer

from primarysite.cli import common, output, results
from primarysite.cli.output import AsJson
from primarysite.formats.options import ReadOptions
from primarysite.wording import count

app = typer.Typer(name="reference", help="Probe manifests, gene panels and gene sets.")


@app.command()
def add(
    paths: common.Paths,
    build: common.Build = None,
    panel: Annotated[str | None, typer.Option(metavar="NAME", help="A name for the one panel given.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Change the genes of a known panel.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add probe manifests, gene panels (cBioPortal's files, gene lists, BED) and gene sets (GMT)."""
    from primarysite.formats.paths import files_under
    from primarysite.formats.references import read_references
    from primarysite.store import layouts, reference

    found = read_references(files_under(paths), ReadOptions.parse(build=build))
    if panel and len(found.panels) != 1:
        raise typer.BadParameter(f"The input has {count(len(found.panels), 'panel')}.", param_hint="--panel")
    panels = {panel.upper() if panel else name: genes for name, genes in found.panels.items()}
    with common.database() as connection:
        reference.add_panels(connection, panels, replace)
        for collection, sets in found.gene_sets.items():
            reference.add_gene_sets(connection, collection, sets)
        for manifest in found.manifests:
            reference.add_probes(connection, manifest)
            layout_id = layouts.add_layout(connection.engine, manifest["probe_id"].unique().sort())
            layouts.index_layout(connection.engine, layout_id)
    added = {
        "panels": {name: len(genes) for name, genes in panels.items()},
        "gene_sets": {name: len(sets) for name, sets in found.gene_sets.items()},
        "probes": sum(map(len, found.manifests)),
    }
    output.show(added | found.report, as_json, _print_added)


def _print_added(result: dict[str, Any]) -> None:
    for name, genes in result["panels"].items():
        output.say(f"Panel {name}: {count(genes, 'gene')}.")
    for name, sets in result["gene_sets"].items():
        output.say(f"Collection {name}: {count(sets, 'gene set')}.")
    if result["probes"]:
        output.say(f"Manifests: {count(result['probes'], 'probe')}.")
    results.reading(result)
