"""UCSC Xena's datasets, each a table and its metadata."""

import re
from collections.abc import Collection, Iterator
from typing import Annotated, Any, Self
from urllib.parse import quote

from pydantic import Field, model_validator

from primarysite.genome.facts import TCGA_TYPES, Stated
from primarysite.genome.oncotree import type_of_study
from primarysite.sources.contract import Item, Listing, Remote, Service, SourceError, digest
from primarysite.sources.settings import RemoteSettings, like

_TYPES = ("genomicMatrix", "genomicSegment", "mutationVector", "clinicalMatrix")
_HUBS = {"TCGA.": "tcga", "TCGA-": "gdc"}
# Its storage answers 403 for a file that is not there.
_MISSING = {403, 404}


class XenaSettings(RemoteSettings):
    dataset: list[Annotated[str, like(r"\w[\w .+/()-]*", "TCGA.BRCA.sampleMap/HiSeqV2")]] = Field(
        min_length=1
    )
    hub: Annotated[str, like(r"[a-z0-9-]+", "pancanatlas")] | None = None

    @model_validator(mode="after")
    def _has_hub(self) -> Self:
        if not (self.hub or self.base_url or all(name[:5] in _HUBS for name in self.dataset)):
            raise ValueError("Say which hub has these datasets, as in --hub pancanatlas")
        return self


class Xena(Service):
    Settings = XenaSettings
    settings: XenaSettings

    def _url(self, name: str) -> str:
        root = self.settings.base_url or f"https://{self.settings.hub or _HUBS[name[:5]]}.xenahubs.net"
        return f"{root}/download/{quote(name, safe='')}"

    def listing(self, known: Collection[str]) -> Listing:
        listing = Listing([])
        for name in dict.fromkeys(name.removesuffix(".gz") for name in self.settings.dataset):
            metadata, table = self._metadata(name), self._table(name)
            is_versioned = metadata.get("version") or table.stamp
            item = Item(
                name,
                [Remote(f"{name}.json", f"{self._url(name)}.json", 0), table],
                digest(metadata, table.stamp, table.size) if is_versioned else None,
                facts=_label(name, str(metadata.get("cohort", ""))),
                sort=str(metadata.get("type")),
                needs_assays=metadata.get("type") != "clinicalMatrix",
            )
            listing.items.append(item)
            said = [metadata.get(key) for key in ("dataProducer", "wrangling_procedure", "unit")]
            listing.pipelines[name] = "; ".join(str(text) for text in said if text)[:1000]
            listing.version = str(metadata.get("version", "")) or None if len(listing.items) == 1 else None
        return listing

    def _metadata(self, name: str) -> dict[str, Any]:
        metadata = self.http.json(f"{self._url(name)}.json")
        if not isinstance(metadata, dict) or not {"type", "cohort", "dataSubType", "unit"} & metadata.keys():
            raise SourceError(f"{self._url(name)}.json is not Xena's metadata: its layout has changed.")
        if metadata.get("type", _TYPES[0]) not in _TYPES:
            raise SourceError(f"{name} is a {metadata['type']}. We read {', '.join(_TYPES)}.")
        return metadata

    def _table(self, name: str) -> Remote:
        for url in (f"{self._url(name)}.gz", self._url(name)):
            if (table := self.http.probe(name, url, _MISSING)) and (
                table.size or table.stamp or self._has(url)
            ):
                return table
        raise SourceError(f"{self._url(name)} is not there, with or without .gz, though its metadata is.")

    def _has(self, url: str) -> bool:
        """For a server that does not answer HEAD."""

        def attempt() -> bool:
            with self.http.open("GET", url, _MISSING, headers={"Range": "bytes=0-0"}) as response:
                return response.is_success

        return self.http.patiently(attempt)

    def differences(self, listing: Listing) -> Iterator[str]:
        yield from super().differences(listing)
        for item in listing.items:
            metadata = self._metadata(item.key)
            wanted = {"genomicMatrix": ["unit"], "clinicalMatrix": []}.get(
                metadata.get("type", ""), ["assembly"]
            )
            yield from (
                f"{item.key}.json has no {key}."
                for key in ["type", "version", *wanted]
                if key not in metadata
            )


def _label(name: str, cohort: str) -> Stated:
    """A table of one TCGA study says what its samples are. One of several studies does not."""
    match = re.match(r"TCGA[.-]([A-Z]+)\.", name) or re.search(r"TCGA .*\(([A-Z]+)\)$", cohort)
    return {"cancer_type": type_of_study(match[1])} if match and match[1] in TCGA_TYPES else {}
