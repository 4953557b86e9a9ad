"""NCBI's Gene Expression Omnibus: named series, and those that a standing search finds."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from fnmatch import fnmatch
from typing import TYPE_CHECKING, Annotated, Any, Self
from urllib.parse import quote, unquote

from pydantic import Field, model_validator

from primarysite.errors import DamagedError
from primarysite.formats.files import InputFile
from primarysite.formats.platforms import GEO_IDS
from primarysite.sources import geo_search
from primarysite.sources.contract import Fetched, Item, Listing, Remote, Service, SourceError, digest
from primarysite.sources.settings import RemoteSettings, like

if TYPE_CHECKING:
    from primarysite.formats.contents import Contents
    from primarysite.sources.downloads import Downloads

_ROW = re.compile(r'<a href="([^"/?]+)">[^<]*</a>(.*?)(?=<a href|</tr>|\n|$)', re.IGNORECASE)
_SIZE = re.compile(r"\d\d:\d\d\s+(\d+(?:\.\d+)?)([KMGT]?)")
_TABLE = re.compile(r".*\.(txt|tsv|csv|xlsx)(\.gz)?", re.IGNORECASE)
_MATRIX = "_series_matrix.txt.gz"
# A larger matrix surely has a table, so its series' supplementary files are not even listed.
_LARGEST_WITHOUT_TABLE = 2**20

Series = Annotated[str, like(r"GSE\d{1,9}", "GSE41169", upper=True)]


class GeoSettings(RemoteSettings):
    series: list[Series] = Field(default=[])
    skip: list[Series] = Field(default=[])
    search: str | None = None
    since: date | None = None
    platform: list[Annotated[str, like(r"GPL\d+|27K|450K|EPIC|EPICV2", "450K or GPL13534", upper=True)]] = (
        Field(default=[])
    )
    supplementary: str = "*"

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.series or self.search):
            raise ValueError("A GEO source needs --series or --search")
        return self

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """A search starts on the day that it is added: GEO's past is terabytes."""
        return super().parse({"since": date.today(), **values} if values.get("search") else values)

    @property
    def platform_ids(self) -> list[str]:
        arrays = {name.upper(): ids for name, ids in GEO_IDS.items()}
        return [own for name in self.platform for own in arrays.get(name, [name])]


class Geo(Service):
    Settings = GeoSettings
    RATE = 2.5  # NCBI allows 3.
    settings: GeoSettings

    def _root(self, host: str) -> str:
        return self.settings.base_url or f"https://{host}.ncbi.nlm.nih.gov"

    def listing(self, known: Collection[str]) -> Listing:
        listing, found = Listing([]), list[str]()
        if search := self.settings.search:
            term = geo_search.term(search, self.settings.platform_ids, self.settings.since)
            found, listing.not_read = geo_search.series(self.http, self._root("eutils"), term, self.caller)
            if not found and set(known) - set(self.settings.series):
                raise SourceError("The search gave an empty listing, though it found series before.")
            # The index lags, so a series is withdrawn only once its files are gone.
            found += known
        for series in dict.fromkeys([*self.settings.series, *sorted(set(found) - set(self.settings.skip))]):
            if item := self._item(
                series, is_optional=series not in self.settings.series, is_known=series in known
            ):
                listing.items.append(item)
            else:
                listing.not_read[series] = "GEO has no series matrix for it on the chosen platforms"
        return listing

    def _item(self, series: str, is_optional: bool, is_known: bool) -> Item | None:
        folder = f"{self._root('ftp')}/geo/series/{re.sub(r'[0-9]{1,3}$', 'nnn', series)}/{series}"
        page = self.http.text(f"{folder}/matrix/", missing={404} if is_optional else ())
        rows = {name: row for name, row in _rows(page or "").items() if self._is_wanted(name)}
        if not rows and (page is None or (is_optional and not is_known)):
            return None
        if not rows:
            raise SourceError(
                f"{folder}/matrix/ lists no series matrix: it is an empty listing or an error page."
            )
        files = [self._remote(series, f"{folder}/matrix", name, row) for name, row in rows.items()]
        if any((file.size or 0) < _LARGEST_WITHOUT_TABLE for file in files):
            tables = self._supplementary(folder)
            files += [self._remote(series, f"{folder}/suppl", name, row) for name, row in tables.items()]
            rows |= tables
        updated = self._updated(series)
        is_versioned = updated or all(file.stamp for file in files)
        version = digest(rows, updated, [(file.stamp, file.size) for file in files]) if is_versioned else None
        return Item(
            series,
            files,
            version,
            facts={"series": series},
            needs_assays=is_optional,
            is_optional=is_optional,
        )

    def _is_wanted(self, name: str) -> bool:
        platform = re.search(r"-(GPL\d+)_", name)
        wanted = self.settings.platform_ids
        return name.endswith(_MATRIX) and not (platform and wanted and platform[1] not in wanted)

    def _remote(self, series: str, folder: str, name: str, row: str) -> Remote:
        remote = self.http.probe(f"{series}/{name}", f"{folder}/{quote(name)}")
        assert remote
        if remote.size is None and (size := _SIZE.search(row)):
            return replace(remote, size=round(float(size[1]) * 1024 ** " KMGT".index(size[2] or " ")))
        return remote

    def _supplementary(self, folder: str) -> dict[str, str]:
        """403 means that there are none, or that we ask too often. It is believed the second time."""
        page = self.http.text(f"{folder}/suppl/", {403, 404}) or self.http.text(
            f"{folder}/suppl/", {403, 404}
        )
        return {
            name: row
            for name, row in _rows(page or "").items()
            if _TABLE.fullmatch(name)
            and name != "filelist.txt"
            and fnmatch(name, self.settings.supplementary)
        }

    def _updated(self, series: str) -> str | None:
        query = {"acc": series, "targ": "self", "form": "text", "view": "brief"}
        record = self.http.text(f"{self._root('www')}/geo/query/acc.cgi", {400, 404}, params=query)
        updated = re.search(r"!Series_last_update_date\W+(.+)", record or "")
        return updated[1].strip() if updated else None

    def fetch(self, items: Sequence[Item], downloads: "Downloads") -> list[Fetched]:
        return [Fetched(item, self._files(item, downloads)) for item in items]

    def _files(self, item: Item, downloads: "Downloads") -> dict[Remote, InputFile]:
        """Supplementary tables are fetched only for a matrix that has no values."""
        matrices = [remote for remote in item.files if remote.name.endswith(_MATRIX)]
        files = {remote: InputFile(downloads.get(item, remote), remote.name) for remote in matrices}
        if [file for file in files.values() if not _has_values(file)]:
            tables = [remote for remote in item.files if remote not in files]
            files |= {own: InputFile(downloads.get(item, own), own.name, is_named=False) for own in tables}
        return files

    def keeps(self, sample_id: str) -> bool:
        """A supplementary table's column that is no sample's title is of no known sample."""
        return sample_id.startswith("GSM")

    def pipelines(self, files: Sequence["Contents"]) -> dict[str, str]:
        said = {}
        for file in (one.file for one in files if one.file.name.endswith(_MATRIX)):
            lines = [text for text in _header(file) if text.startswith("!Sample_data_processing")]
            steps = dict.fromkeys(cell.strip('" ') for text in lines for cell in text.split("\t")[1:])
            said[file.plain_name.partition("_")[0]] = "; ".join(filter(None, steps))[:1000]
        return said

    def differences(self, listing: Listing) -> Iterator[str]:
        yield from super().differences(listing)
        for item in listing.items[:1]:
            if not self._updated(item.key):
                yield f"acc.cgi gives no !Series_last_update_date for {item.key}."


def _rows(page: str) -> dict[str, str]:
    """Each file of an Apache listing, with its date and size."""
    return {
        unquote(name): " ".join(re.sub("<[^>]*>", " ", rest).split()) for name, rest in _ROW.findall(page)
    }


def _header(file: InputFile) -> Iterator[str]:
    """Up to the table's first row of values, or its end."""
    rows = 0
    for _, text in file.lines():
        yield text
        rows += bool(rows and text.strip()) or text.startswith("!series_matrix_table_begin")
        if rows > 2:
            return


def _has_values(file: InputFile) -> bool:
    lines = [text for text in _header(file) if text.strip()]
    if not any(text.startswith("!Series_") for text in lines[:5]):
        raise DamagedError(
            file.name, "is no series matrix: it does not begin with lines such as !Series_title.", 1
        )
    return not lines[-1].startswith("!")
