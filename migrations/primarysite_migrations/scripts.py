"""Running the SQL files that stand beside the migrations."""

from importlib.resources import files

from alembic import op
from sqlalchemy import text

from primarysite.store.database import driver


def run_sql(name: str) -> None:
    """`@views` and `@analyst` stand for this installation's roles."""
    connection = op.get_bind()
    installation = connection.scalar(text("SELECT name FROM store.installation"))
    script = files(__package__).joinpath("versions", name).read_text(encoding="utf-8")
    for role in ("views", "analyst"):
        script = script.replace(f"@{role}", f"{installation}_{role}")
    driver(connection).execute(script.encode())
