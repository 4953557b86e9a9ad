import pytest

from primarysite.whole_files import whole_or_not, write_private


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / f"{'x' * 247}.maf.gz"
    write_private(path, "old")
    with pytest.raises(ZeroDivisionError), whole_or_not(path) as draft:
        assert draft.suffix == ".gz"
        draft.write_text("half")
        raise ZeroDivisionError
    assert [(own, own.read_text()) for own in tmp_path.iterdir()] == [(path, "old")]
    assert path.stat().st_mode & 0o777 == 0o600
