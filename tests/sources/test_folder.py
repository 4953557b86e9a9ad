import os
import random
import threading
import time
from operator import itemgetter

import pytest
from sqlalchemy import text

from primarysite.sources.contract import Caller
from primarysite.sources.folder import Folder, FolderSettings
from support import IDH1, KRAS, TP53, maf, refusal, run, seg, sql, tsv, write
from upstream import ERROR_PAGE, tar

FILES = {
    "a.maf": maf(f"A {IDH1}"),
    "b.maf": maf(f"B {KRAS}"),
    "c.maf": maf(f"C {TP53}"),
    "all.hg19.seg": seg("A 1 100 200 5 0.5", "B 1 100 200 5 0.1"),
    "samples.tsv": tsv("sample_id cancer_type", "A LGG", "B PAAD"),
}


@pytest.fixture
def drop(tmp_path):
    return write(tmp_path / "drop", FILES)


@pytest.fixture
def sync(source, drop):
    return source("--type", "folder", "--path", drop)


def genes(name):
    return sql(f"SELECT sample_id, gene FROM mutation WHERE dataset = '{name}' ORDER BY 1, 2")


def test_only_changed_files_are_read_with_those_that_share_their_assays(sync, drop, name):
    assert sync()["assays_read"] == 5
    assert sync()["files_read"] == 0
    (drop / "a.maf").touch()
    assert itemgetter("outcome", "files_read")(sync()) == ("unchanged", 0)

    write(drop, {"a.indels.maf": maf(f"A {TP53}")})
    assert sync("--dry-run")["files"] == [{"name": "a.indels.maf", "bytes": len(maf(f"A {TP53}"))}]
    assert itemgetter("assays_read", "files_read")(sync()) == (1, 3)
    assert genes(name) == [("A", "IDH1"), ("A", "TP53"), ("B", "KRAS"), ("C", "TP53")]

    (drop / "a.maf").unlink()
    write(drop, {"samples.tsv": tsv("sample_id cancer_type file", "A GBM _", "B PAAD _", "D OV c.maf")})
    assert sync()["difference"] == {"added": 1, "relabelled": 1, "remeasured": 1, "withdrawn": 1}
    assert genes(name) == [("A", "TP53"), ("B", "KRAS"), ("D", "TP53")]


def test_any_run_of_changes_gives_what_reading_everything_gives(source, drop, name):
    sync, chance = source("--type", "folder", "--path", drop, "--max-removal", 1), random.Random(4)
    for _ in range(5):
        for file in chance.sample(["a.maf", "b.maf", "c.maf", "d.maf", "e.tar"], 2):
            calls = maf(
                *(f"{sample} {chance.choice([IDH1, KRAS, TP53])}" for sample in chance.sample("ABCDE", 2))
            )
            write(drop, {file: tar({"in.maf": calls}) if file.endswith("tar") else calls})
            if chance.random() < 0.3:
                (drop / file).unlink()
        sync()
        assert sync("--refetch")["outcome"] == "unchanged"


def test_a_file_that_is_being_written_is_left_and_keeps_what_it_gave(sync, drop, name):
    sync()
    write(drop, {"e.maf.part": maf(f"E {KRAS}"), "f.maf": maf(f"F {KRAS}")})
    with (drop / "a.maf").open("w") as old, (drop / "d.maf").open("w") as new:
        assert sorted(sync()["not_read"]) == ["a.maf", "d.maf", "e.maf.part"]
        assert genes(name) == [("A", "IDH1"), ("B", "KRAS"), ("C", "TP53"), ("F", "KRAS")]
        old.write(maf(f"A {KRAS}"))
        new.write(maf(f"D {KRAS}"))
    with (drop / "samples.tsv").open("a"):
        assert sync()["outcome"] == "postponed"
    assert sync()["difference"] == {"added": 1, "remeasured": 1}


def test_a_young_file_is_left_by_a_schedule_and_watched_for_a_command(drop):
    def busy(is_attended):
        service = Folder(FolderSettings(path=drop, settle=20), None, Caller(), is_attended)
        return list(service.listing(["folder"]).not_read)

    for name in FILES.keys() - {"a.maf", "b.maf"}:
        os.utime(drop / name, (time.time() - 60,) * 2)
    assert busy(is_attended=False) == ["a.maf", "b.maf"]
    for name in ("a.maf", "b.maf"):
        (drop / name).touch()
    writer = threading.Timer(1, write, (drop, {"b.maf": "more"}))
    writer.start()
    assert busy(is_attended=True) == ["b.maf"]
    writer.join()


def test_a_bad_file_or_a_lost_folder_fails_the_sync(sync, drop, name, ingest):
    sync()
    write(drop, {"d.maf": maf(f"D {KRAS}"), "b.maf": ERROR_PAGE})
    assert "b.maf" in refusal("source", "sync", name)
    assert "takes only sample sheets" in refusal("ingest", drop / "d.maf", "--dataset", name)
    for file in drop.iterdir():
        file.unlink()
    assert "is empty" in refusal("source", "sync", name)
    drop.rmdir()
    assert "not a folder" in refusal("source", "sync", name)
    assert len(genes(name)) == 3


def test_a_revert_lasts_until_the_source_changes(sync, drop, name):
    sync()
    write(drop, {"a.maf": maf(f"A {KRAS}")})
    sync()
    assert run("release", "revert", name)["release"] == 3
    assert (sync()["outcome"], genes(name)[0]) == ("unchanged", ("A", "IDH1"))
    write(drop, {"a.maf": maf(f"A {TP53}")})
    assert (sync()["release"], genes(name)[0]) == (4, ("A", "TP53"))


def test_an_erased_patient_is_forgotten_and_stays_out(source, tmp_path, name, engine):
    who = f"only-in-{name}"
    drop = write(tmp_path, FILES | {"x.maf": maf(f"{who} {KRAS}")})
    sync = source("--type", "folder", "--path", drop)
    sync()
    run("erase", who, "--yes")
    write(drop, {"x.maf": maf(f"{who} {TP53}", f"Y {TP53}")})
    assert sync()["difference"] == {"added": 1}
    with engine.connect() as connection:
        for table in ("source_item", "source_file", "sample", "assay"):
            assert not connection.scalar(
                text(f"SELECT count(*) FROM store.{table} own WHERE own::text LIKE '%{who}%'")
            )


def test_a_restricted_source_shows_nothing_and_a_full_dataset_is_not_taken_unasked(
    source, drop, name, ingest
):
    source("--type", "folder", "--path", drop, "--restricted")()
    for view, column in (("source", "source"), ("release_diff", "dataset"), ("event", "subject")):
        assert not sql(f"SELECT 1 FROM {view} WHERE {column} = '{name}'")
    ingest(FILES, dataset=f"{name}-full")
    assert "--take-over" in refusal("source", "add", f"{name}-full", "--type", "folder", "--path", drop)
