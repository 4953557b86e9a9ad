import io
import json
import zipfile

import pytest

from primarysite.errors import InputError, PrimarysiteError
from primarysite.models.bundle import Bundle
from primarysite.models.prior import class_weights, parse_prior


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return buffer.getvalue()


def test_a_bundle_is_json_and_arrays(bundle):
    with zipfile.ZipFile(bundle) as archive:
        assert archive.namelist() == ["manifest.json", "state.json", "steps.skops"]
        assert not any(b"SIM-0001" in archive.read(name) for name in archive.namelist())
    assert Bundle.read(bundle).to_bytes() == bundle.read_bytes()


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("manifest.json", lambda text: json.dumps(json.loads(text) | {"format": 99}), "later release"),
        ("manifest.json", lambda text: b"[]", "not a model bundle"),
        ("steps.skops", lambda data: b"nonsense", "not a model bundle"),
    ],
)
def test_a_bad_bundle_is_refused(bundle, name, change, cause):
    with pytest.raises(InputError, match=cause):
        Bundle.from_bytes(rewritten(bundle, name, change), "x")


def test_a_truncated_bundle_is_refused(bundle):
    with pytest.raises(InputError, match="damaged"):
        Bundle.from_bytes(bundle.read_bytes()[:-50], "x")


def test_priors():
    classes = ["A", "B", "C"]
    assert class_weights(parse_prior([], []), classes) is None
    assert class_weights(parse_prior([], ["b=3"]), classes) == [1, 3, 1]
    assert class_weights(parse_prior(["A", "B"], ["B=0.5"]), classes) == [1, 0.5, 0]
    for types, weights in ((["A", "Z"], []), (["A"], []), ([], ["A=nan"]), ([], ["A"])):
        with pytest.raises(PrimarysiteError):
            class_weights(parse_prior(types, weights), classes)
