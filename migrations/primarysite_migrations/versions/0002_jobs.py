"""Jobs that wait for many, and indexes for large installations."""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
