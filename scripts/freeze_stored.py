"""Write what a release stores, for every later release to open: a backup, and a bundle of each recipe.

python scripts/freeze_stored.py [CHECKOUT]

It fills tests/stored/SCHEMA from simulated tumours. Run it just before a release, and never change a released
folder. CHECKOUT is the source of an earlier release, to use in place of this one.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from primarysite.measurements import Kind
from primarysite.recipes import RECIPES
from primarysite.settings import Settings
from primarysite.simulate import write_cohort, write_profiles
from primarysite.store.backups import back_up
from primarysite.store.database import bare_transaction, engine_for
from primarysite.store.installation import revision

STORED = Path(__file__).parents[1] / "tests" / "stored"
SMALL = {
    "arm-counts": ["rounds=5"],
    "ensemble": ["members=2", "units=4", "epochs=10"],
    "gene-copy-number": ["genes=20", "trees=10", "rounds=5"],
    "multitask": ["genes_per_type=8", "lambda1=0.01", "lambda2=0.001"],
    "hierarchy": ["kind=methylation", "boruta_rounds=0", "trees=5", "fewest_markers=5"],
    "marker-panel": ["kind=mrna", "markers=20"],
}
"""Settings that keep each recipe's bundle small."""
REFERENCE_VIEWS = ("gene", "panel_gene")


def primarysite(*arguments: object) -> Any:
    command = [sys.executable, "-m", "primarysite", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def write_tumours(folder: Path, per_type: int, seed: int) -> None:
    kinds = (Kind.METHYLATION, Kind.MRNA, Kind.GENE_COPY_NUMBER)
    write_profiles(folder, kinds, per_type, features=60, seed=seed, prefix=folder.name.upper())
    write_cohort(folder, per_type, seed, prefix=folder.name.upper())


def fill(out: Path, is_first_release: bool) -> dict[str, Any]:
    """Two releases, a cohort, and each recipe's model and calls."""
    write_tumours(Path("sim"), 12, seed=1)
    write_tumours(out / "new", 1, seed=2)
    for folder in (Path("sim"), shutil.copytree(out / "new", "new")):
        primarysite("ingest", folder, "--dataset", "sim")
    primarysite("cohort", "create", "sim", "--dataset", "sim")
    calls = {}
    for recipe in ("arm-counts", "ensemble") if is_first_release else RECIPES:
        settings = [f"--set={setting}" for setting in SMALL[recipe]]
        primarysite("train", recipe, "--cohort", "sim", "--name", recipe, *settings)
        primarysite("predict", recipe, "--dataset", "sim")
        primarysite("model", "export", recipe, out / f"{recipe}.bundle")
        calls[recipe] = primarysite("classify", out / "new", "--model", out / f"{recipe}.bundle")
    token = primarysite("token", "create", "reader")["token"]
    if not is_first_release:
        add_history()
        add_access()
    return {"calls": calls, "token": token}


def add_history() -> None:
    """So that later migrations meet rows in these tables too. A schedule would go on running in tests."""
    primarysite("compare", "arm-counts:rounds=2", "arm-counts:rounds=3", "--cohort", "sim", "--folds", 2)
    write_tumours(Path("closed"), 1, seed=3)
    primarysite(
        "source", "add", "closed", "--type", "folder", "--path", "closed", "--schedule", "off", "--settle", 0
    )
    primarysite("source", "sync", "closed")
    primarysite(
        "source", "correct", "closed", "CLOSED-0002", "--sample-type", "metastatic", "--reason", "simulated"
    )


def add_access() -> None:
    primarysite("erase", "CLOSED-0001", "--yes")
    primarysite("analyst", "add", "analyst")
    primarysite("dataset", "restrict", "closed")
    for who in ("analyst", "reader", "console"):
        primarysite("dataset", "grant", "closed", who)


def view_rows() -> dict[str, Any]:
    views = primarysite("sql", "SELECT viewname FROM pg_views WHERE schemaname = 'analytics' ORDER BY 1")
    return {
        name: primarysite("sql", f"SET timezone = 'UTC'; SELECT * FROM {name}")
        for view in views
        if (name := view["viewname"]) not in REFERENCE_VIEWS
    }


def write_small_backup(settings: Settings, path: Path) -> None:
    """Deflated, and without the gene table, which every release fills again."""
    engine = engine_for(settings.database())
    with bare_transaction(engine) as connection:
        connection.exec_driver_sql(
            "DELETE FROM store.gene; UPDATE store.installation SET gene_reference = NULL"
        )
    back_up(engine, Path("whole.backup"))
    with zipfile.ZipFile("whole.backup") as whole, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as small:
        for name in whole.namelist():
            small.writestr(name, whole.read(name))


def main(checkout: Path | None) -> None:
    if checkout:
        roots = ("platform", "workers", "api", "migrations")
        os.environ["PYTHONPATH"] = os.pathsep.join(str(checkout.resolve() / root) for root in roots)
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as work:
        for name in [name for name in os.environ if name.startswith("PRIMARYSITE_")]:
            del os.environ[name]
        os.environ["PRIMARYSITE_HOME"] = home
        os.chdir(work)
        (out := Path(work, "out")).mkdir()
        try:
            primarysite("up")
            with bare_transaction(engine_for(Settings().database())) as connection:
                schema = revision(connection)
            expected = fill(out, is_first_release=schema == "0001") | {"views": view_rows()}
            write_small_backup(Settings(), out / "database.backup")
        finally:
            primarysite("down")
        (out / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))
        shutil.rmtree(STORED / str(schema), ignore_errors=True)
        shutil.copytree(out, STORED / str(schema))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else None)
