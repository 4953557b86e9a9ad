"""The open files of the NCI's Genomic Data Commons."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, ValidationError

from primarysite.formats.platforms import platform_in
from primarysite.parallel import ordered_map
from primarysite.sources.contract import Fetched, Item, Listing, Remote, Service, SourceError, digest
from primarysite.sources.gdc_hits import FIELDS, Hit
from primarysite.sources.settings import RemoteSettings, like
from primarysite.wording import quoted, some

if TYPE_CHECKING:
    from primarysite.sources.downloads import Downloads

KINDS = {
    "mutations": ("Masked Somatic Mutation", "Aliquot Ensemble Somatic Variant Merging and Masking"),
    "segments": ("Masked Copy Number Segment", "DNAcopy"),
    "gene_copy_number": ("Gene Level Copy Number", "ASCAT3"),
    "mrna": ("Gene Expression Quantification", "STAR - Counts"),
    "mirna": ("miRNA Expression Quantification", "BCGSC miRNA Profiling"),
    "methylation": ("Methylation Beta Value", "SeSAMe Methylation Beta Estimation"),
}
"""The data type and workflow of each. STAR's files hold lncrna too."""
_PAGE = 1000
_LISTED_AT_ONCE = 3


class GdcSettings(RemoteSettings):
    project: list[Annotated[str, like(r"\w[\w.-]*", "TCGA-LUAD", upper=True)]] = Field(min_length=1)
    kind: list[
        Literal["mutations", "segments", "gene_copy_number", "mrna", "lncrna", "mirna", "methylation"]
    ] = Field(default=[])
    skip: list[Annotated[str, like(r"[\w-]+", "a file's UUID")]] = Field(default=[])
    workflow: Literal["ASCAT2", "ASCAT3", "ABSOLUTE LiftOver", "AscatNGS"] = "ASCAT3"
    platform: list[Annotated[str, like("27K|450K|EPIC|EPICV2", "450K", upper=True)]] = Field(default=[])

    @property
    def workflows(self) -> dict[str, str]:
        kinds = {"mrna" if kind == "lncrna" else kind for kind in self.kind or KINDS}
        return {
            own: self.workflow if own == "gene_copy_number" else KINDS[own][1]
            for own in KINDS
            if own in kinds
        }


class Gdc(Service):
    Settings = GdcSettings
    RATE = 10
    FILES_PER_BATCH = 250
    settings: GdcSettings

    @property
    def _root(self) -> str:
        return self.settings.base_url or "https://api.gdc.cancer.gov"

    def listing(self, known: Collection[str]) -> Listing:
        listing = Listing([], version=self._release())
        projects: set[str] = set()
        workflows = self.settings.workflows.items()
        found = ordered_map(lambda own: list(self._hits(*own)), workflows, _LISTED_AT_ONCE)
        for (kind, workflow), hits in zip(workflows, found, strict=True):
            versions: set[str] = set()
            alike: dict[tuple[str, str | None], list[Item]] = defaultdict(list)
            for hit in hits:
                if (item := self._item(kind, hit)) is None:
                    continue
                projects.add(hit.project)
                versions.add(str(hit.analysis.get("workflow_version", "")))
                if (sample_id := hit.sample_id) not in listing.samples:
                    listing.samples[sample_id] = hit.facts()
                alike[hit.aliquot or hit.file_id, item.hint["platform"]].append(item)
            for *others, item in alike.values():
                listing.items.append(item)
                listing.not_read |= {own.files[0].name: "its aliquot has another such file" for own in others}
            listing.pipelines[kind] = f"{workflow} {some(sorted(filter(None, versions)))}".strip()
        if missing := [project for project in self.settings.project if project not in projects]:
            raise SourceError(
                f"The GDC gave an empty listing for {some(missing)}: no open file of these kinds."
            )
        # Some kinds are slow to download and others to load. Mixed, each waits less for the other.
        listing.items.sort(key=lambda item: item.key)
        return listing

    def _release(self) -> str | None:
        status = self.http.json(f"{self._root}/status")
        return str(status.get("data_release", "")) or None if isinstance(status, dict) else None

    def _page(self, kind: str, workflow: str, start: int, size: int) -> Any:
        wanted = {
            "cases.project.project_id": self.settings.project,
            "access": ["open"],
            "data_type": [KINDS[kind][0]],
            "analysis.workflow_type": [workflow],
        }
        filters = [{"op": "in", "content": {"field": name, "value": own}} for name, own in wanted.items()]
        query = {
            "fields": ",".join(FIELDS),
            "sort": "file_id:asc",
            "from": start,
            "size": size,
            "format": "JSON",
        }
        return self.http.json(
            f"{self._root}/files", "POST", json={"filters": {"op": "and", "content": filters}, **query}
        )

    def _hits(self, kind: str, workflow: str) -> Iterator[Hit]:
        """A listing that shifts between pages would drop files, and with them samples."""
        seen: set[str] = set()
        total = None
        while total is None or len(seen) < total:
            page = self._page(kind, workflow, len(seen), _PAGE)
            try:
                hits = [Hit.model_validate(hit) for hit in page["data"]["hits"]]
                stated = int(page["data"]["pagination"]["total"])
            except ValidationError as error:
                where = ".".join(map(str, error.errors()[0]["loc"]))
                raise SourceError(
                    f"The layout of the GDC's listing has changed: {where}: {error.errors()[0]['msg']}."
                ) from None
            except (KeyError, TypeError, ValueError):
                raise SourceError(
                    f"The layout of the GDC's listing has changed: it is {quoted(page, 120)}."
                ) from None
            before = len(seen)
            seen.update(hit.file_id for hit in hits)
            if total not in (None, stated) or len(seen) - before != len(hits) or (stated and not hits):
                raise SourceError(
                    f"The GDC's listing shifted or broke off after {before:,} of {stated:,} files."
                )
            total = stated
            yield from (hit for hit in hits if hit.data_type in (None, KINDS[kind][0]))

    def _item(self, kind: str, hit: Hit) -> Item | None:
        """It is known by its checksum: the same content under a new UUID is not fetched again."""
        platform = platform_in(hit.platform or "") if kind == "methylation" else None
        if hit.project not in self.settings.project or hit.file_id in self.settings.skip:
            return None
        if platform and self.settings.platform and platform.upper() not in self.settings.platform:
            return None
        owner = hit.aliquot or hit.sample.submitter_id
        hint = {"samples": [owner], "is_one_aliquot": not hit.aliquot, "build": "hg38", "platform": platform}
        file = Remote(
            f"{hit.file_id}/{hit.file_name}", f"{self._root}/data/{hit.file_id}", hit.file_size, hit.md5sum
        )
        return Item(digest(hit.md5sum, hint), [file], hit.md5sum, hint, sort=kind)

    def fetch(self, items: Sequence[Item], downloads: "Downloads") -> list[Fetched]:
        """In bundles while that gets any, and then one by one, which can resume and names a file's fault."""
        missing = [item for item in items if not downloads.path(item, item.files[0]).exists()]
        while len(missing) > 1:
            with suppress(SourceError):
                self.http.patiently(partial(downloads.get_bundle, f"{self._root}/data", missing))
            rest = [item for item in missing if not downloads.path(item, item.files[0]).exists()]
            missing = rest if len(rest) < len(missing) else []
        return super().fetch(items, downloads)

    def differences(self, listing: Listing) -> Iterator[str]:
        if listing.version is None:
            yield "/status has no data_release."
        for kind, workflow in self.settings.workflows.items():
            page = self._page(kind, workflow, 0, 1)
            if not page["data"]["hits"]:
                yield f"No open file has the data_type {KINDS[kind][0]!r} and the workflow_type {workflow!r}."
            if page.get("warnings"):
                yield f"/files warns: {quoted(page['warnings'], 300)}."
        stated = {column for cells in listing.samples.values() for column in cells}
        yield from (
            f"No case has a {column}." for column in ("sex", "age", "histology") if column not in stated
        )
