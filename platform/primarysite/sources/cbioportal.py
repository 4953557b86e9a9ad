"""cBioPortal's studies, an archive each."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from primarysite.errors import InputError
from primarysite.sources.contract import Item, Listing, Service, digest
from primarysite.sources.settings import RemoteSettings, like

if TYPE_CHECKING:
    from primarysite.formats.contents import Contents


class CBioPortalSettings(RemoteSettings):
    study: list[Annotated[str, like(r"\w[\w.-]*", "brca_tcga_pan_can_atlas_2018")]] = Field(min_length=1)


class CBioPortal(Service):
    Settings = CBioPortalSettings
    settings: CBioPortalSettings

    @property
    def _root(self) -> str:
        return self.settings.base_url or "https://datahub.assets.cbioportal.org"

    def listing(self, known: Collection[str]) -> Listing:
        return Listing([self._item(study) for study in self.settings.study])

    def _item(self, study: str) -> Item:
        """An archive is rebuilt often with the same members, so a new stamp only says that it may differ."""
        archive = self.http.probe(f"{study}.tar.gz", f"{self._root}/{study}.tar.gz")
        assert archive
        return Item(study, [archive], archive.stamp and digest(archive.stamp, archive.size))

    def pipelines(self, files: Sequence["Contents"]) -> dict[str, str]:
        from primarysite.formats.cbioportal import fields_of

        metadata = [fields_of(one.file.lines()) for one in files if one.format == "cBioPortal metadata"]
        if not metadata:
            raise InputError(
                files[0].file.name.partition("/")[0], "has no meta files: its layout has changed."
            )
        return {
            f"{fields['cancer_study_identifier']} {fields['stable_id']}": fields["profile_description"]
            for fields in metadata
            if {"stable_id", "profile_description"} <= fields.keys()
        }

    def differences(self, listing: Listing) -> Iterator[str]:
        yield from super().differences(listing)
        studies = self.http.json(f"{self._root}/study_list.json")
        if not isinstance(studies, list):
            yield "study_list.json is not an array of ids."
        else:
            yield from (
                f"study_list.json lacks {study}." for study in self.settings.study if study not in studies
            )
