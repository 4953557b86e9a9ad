import gzip
import io
import tarfile
import zipfile

import pytest

from primarysite.formats import archives, files
from support import IDH1, maf

CALLS = maf(f"A {IDH1}").encode()


def tar(members, mode="w:gz"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname = tarfile.SYMTYPE, data
                archive.addfile(member)
            else:
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [tar, zipped, lambda members: zipped({"inner.tgz": tar(members)})])
def test_archives_read_like_folders(read_texts, pack):
    found = read_texts({"study": pack({"s/a.maf.gz": gzip.compress(CALLS), "__MACOSX/._a.maf": b"\0"})})
    assert found["mutations"].gene.tolist() == ["IDH1"]


def test_members_cannot_leave_their_folder(read_texts, tmp_path):
    outside = tmp_path / "outside.maf"
    found = read_texts(
        {"s.tgz": tar({str(outside): CALLS, f"../../..{outside}": CALLS, "link.maf": str(outside)})}
    )
    assert not outside.exists()
    assert found["mutations"].gene.tolist() == ["IDH1"]
    assert "link" in found.not_read["link.maf"]


@pytest.mark.parametrize("pack", [tar, zipped, lambda members: gzip.compress(members["a.maf"])])
def test_expansion_is_bounded(read_texts, monkeypatch, pack):
    for module in (archives, files):
        monkeypatch.setattr(module, "FREE_EXPANSION", 1000)
        monkeypatch.setattr(module, "MOST_EXPANSION", 100)
    assert "expands more than" in read_texts({"s.maf": pack({"a.maf": CALLS + b"\n" * 2**20})}).problem


def test_nesting_is_bounded(read_texts):
    data = CALLS
    for _ in range(5):
        data = zipped({"inner": data})
    assert "archives deep" in read_texts({"s.zip": data}).problem


@pytest.mark.parametrize(
    "data",
    [
        tar({"a.maf": CALLS})[:-4],
        tar({"a.maf": CALLS, "b.maf": CALLS}, "w")[:1024],
        zipped({"a.maf": CALLS})[:-30],
    ],
    ids=["tar.gz", "tar between members", "zip"],
)
def test_a_truncated_archive_is_refused(read_texts, data):
    assert "download it again" in read_texts({"s": data}).problem
