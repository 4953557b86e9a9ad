"""What workers share while they download: turns at each service, and verified files that await loading."""

from datetime import timedelta
from pathlib import Path

from sqlalchemy import Engine, TextClause, delete, text

from primarysite.store import blobs
from primarysite.store.database import is_in, transaction
from primarysite.store.tables.blobs import cache

_TAKE = text("""
    INSERT INTO store.service_turn AS turn (service, next_at) VALUES (:host, clock_timestamp() + :spacing)
    ON CONFLICT (service) DO UPDATE
    SET next_at = greatest(turn.next_at, turn.paused_until, clock_timestamp()) + :spacing
    RETURNING next_at - :spacing - clock_timestamp()
""")
_PAUSE = text("""
    UPDATE store.service_turn SET paused_until = greatest(paused_until, clock_timestamp() + :pause)
    WHERE service = :host RETURNING paused_until - clock_timestamp()
""")


class SharedTurns:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def take(self, host: str, spacing: float) -> float:
        return self._seconds(_TAKE, host=host, spacing=timedelta(seconds=spacing))

    def pause(self, host: str, seconds: float) -> float:
        return self._seconds(_PAUSE, host=host, pause=timedelta(seconds=seconds))

    def _seconds(self, statement: TextClause, **values: object) -> float:
        with transaction(self._engine) as connection:
            connection.execute(text("SET LOCAL synchronous_commit = off"))
            return max(0.0, float(connection.execute(statement, values).scalar_one().total_seconds()))


class StoredDownloads:
    """In the cache, which expires, and which backups leave out."""

    def __init__(self, engine: Engine, dataset_id: int) -> None:
        self._engine, self._prefix = engine, f"download/{dataset_id}/"

    def put(self, key: str, path: Path) -> None:
        with transaction(self._engine) as connection, path.open("rb") as stream:
            blobs.write(connection, cache, self._prefix + key, stream)

    def take(self, key: str, path: Path) -> bool:
        with transaction(self._engine) as connection, path.open("wb") as stream:
            is_there = blobs.read_into(connection, cache, self._prefix + key, stream)
        if not is_there:
            path.unlink()
        return is_there

    def remove(self, keys: list[str]) -> None:
        with transaction(self._engine) as connection:
            connection.execute(delete(cache).where(is_in(cache.c.key, (self._prefix + key for key in keys))))
