"""Tell which cancer a tumour is from its molecular data, and keep the evidence."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from primarysite.connection import Connection


def connect() -> "Connection":
    """To the database of `primarysite up`, or of PRIMARYSITE_DATABASE_URL."""
    from primarysite.connection import Connection
    from primarysite.settings import load_settings

    return Connection(load_settings())
