"""What a type of source provides."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from primarysite.errors import PrimarysiteError
from primarysite.formats.files import InputFile
from primarysite.genome.facts import Stated
from primarysite.sources.settings import SourceSettings

if TYPE_CHECKING:
    from primarysite.formats.contents import Contents
    from primarysite.sources.downloads import Downloads
    from primarysite.sources.http import Http

_ENCODER = json.JSONEncoder(sort_keys=True, default=str)


class SourceError(PrimarysiteError):
    """The service did not give what it should."""


class PostponedError(PrimarysiteError):
    """Files are still being written, and a release cannot do without them."""


def digest(*values: Any) -> str:
    return hashlib.sha256(_ENCODER.encode(values).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Remote:
    """A file as it is listed."""

    name: str
    location: str
    """A URL, or a path in a drop folder."""
    size: int | None = None
    """In bytes. Only an estimate, unless there is an `md5`."""
    md5: str | None = None
    stamp: str | None = None
    """Changes whenever the file does: an ETag, or a size and times."""
    is_busy: bool = False


@dataclass(frozen=True)
class Item:
    """Files that are read together: one of the GDC's, a series, a study, a table, or a whole folder."""

    key: str
    files: Sequence[Remote]
    version: str | None
    """Changes whenever the files may have. None where the service gives no sign."""
    hint: Mapping[str, Any] = field(default_factory=dict)
    """What the listing says of its files, as the fields of a `Hint`."""
    facts: Stated = field(default_factory=dict)
    """Of all its samples, where the files do not say."""
    sort: str = ""
    """`source check` tries one item of each."""
    needs_assays: bool = True
    is_optional: bool = False
    """A search found it, so it is passed over if it cannot be read."""


@dataclass
class Listing:
    items: list[Item]
    samples: dict[str, Stated] = field(default_factory=dict)
    version: str | None = None
    pipelines: dict[str, str] = field(default_factory=dict)
    not_read: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Fetched:
    item: Item
    files: Mapping[Remote, InputFile]


@dataclass(frozen=True)
class Caller:
    """Who is asking, for the services that want to know."""

    email: str | None = None
    ncbi_api_key: str | None = field(default=None, repr=False)


class Service(ABC):
    Settings: ClassVar[type[SourceSettings]]
    RATE: ClassVar[float] = 5
    """Requests a second, over all workers."""
    SCHEDULE: ClassVar[str] = "0 2 * * *"
    FILES_PER_BATCH: ClassVar[int] = 1
    """Above 1, items are single files that state no facts."""

    def __init__(self, settings: Any, http: "Http", caller: Caller, is_attended: bool) -> None:
        self.settings = settings
        self.http = http
        self.caller = caller
        self.is_attended = is_attended

    @abstractmethod
    def listing(self, known: Collection[str]) -> Listing:
        """All that the service has now. It downloads no data. `known` holds the keys of items read before."""

    def fetch(self, items: Sequence[Item], downloads: "Downloads") -> list[Fetched]:
        return [
            Fetched(item, {own: InputFile(downloads.get(item, own), own.name) for own in item.files})
            for item in items
        ]

    def confirm(self, fetched: Fetched) -> None:  # noqa: B027
        """Called after reading, for files that might have changed meanwhile."""

    def keeps(self, sample_id: str) -> bool:
        return True

    def pipelines(self, files: Sequence["Contents"]) -> dict[str, str]:
        """What an item's files say of how they were made."""
        return {}

    def differences(self, listing: Listing) -> Iterator[str]:
        """For `source check`: what is not as documented, though a sync can do without it."""
        for item in listing.items:
            if item.version is None:
                yield f"{item.key} has no version, ETag or date, so every sync will download it to compare."
