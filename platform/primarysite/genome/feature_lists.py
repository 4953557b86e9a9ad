"""A list of names as one text, to hash or store. No name holds a line break."""

import hashlib

import pyarrow as pa
import pyarrow.compute as pc


def packed(names: pa.Array) -> pa.Buffer:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(names)], names), "\n")[0].as_buffer()


def unpacked(text: str | bytes | None) -> pa.Array:
    return pc.split_pattern(pa.array([text], pa.string()), "\n").flatten()


def digest_of(names: pa.Array) -> bytes:
    """Names a layout, and is part of every matrix assay's stored hash."""
    return hashlib.sha256(packed(names)).digest()
