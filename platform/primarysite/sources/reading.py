"""Reading what was fetched as `ingest` would, but only the files that need it."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

from primarysite.errors import InputError
from primarysite.formats import intake as reading
from primarysite.formats.contents import Contents, Hint
from primarysite.formats.files import InputFile
from primarysite.formats.identity import assays_in
from primarysite.formats.paths import MOST_FILES
from primarysite.measurements import Progress
from primarysite.sources.contract import Fetched, PostponedError, Remote, Service, digest


@dataclass(frozen=True)
class FileRecord:
    stamp: str | None
    checksum: str
    context: str | None = None
    """A digest of what options and other files say of it. None if it must always be read."""
    subjects: list[int] = field(default_factory=list)
    assay_ids: list[int] = field(default_factory=list)


@lru_cache(maxsize=MOST_FILES)
def name_digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]


def subject(sample_id: str, kind: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{kind} {sample_id}".encode()).digest()[:8], signed=True)


def read_alone(fetched: Sequence[Fetched]) -> Callable[[list[Contents], Progress], None]:
    """For files that say nothing of each other, and that the listing describes."""
    hints = {file.name: one.item.hint for one in fetched for file in one.files.values()}

    def read(contents: list[Contents], progress: Progress) -> None:
        for one in contents:
            one.hint = Hint(**hints.get(one.file.name, {}))
        reading.read_in_turn(contents, progress)

    return read


class Rereading:
    """One item's files. Sheets and metadata are read whenever anything changed.

    A data file is passed over if its content and all that is said of it are as before, and no file that it
    shares a sample and kind with has changed.
    """

    def __init__(
        self, service: Service, fetched: Fetched, known: Mapping[str, FileRecord], known_checksum: str | None
    ) -> None:
        self._service = service
        self.pipelines: dict[str, str] = {}
        self._known, self._known_checksum = known, known_checksum
        self._remotes = {file.name: remote for remote, file in fetched.files.items()}
        self.files = [
            self._as_known(file) for remote, file in fetched.files.items() if self._is_ready(remote)
        ]
        self.records: dict[str, FileRecord] = {}
        """By file name. Those of the files that were read lack their assays."""
        self.kept: set[str] = set()
        self.checksum = ""
        self._shared: dict[int, str] = {}

    def before(self, name: str) -> FileRecord | None:
        return self._known.get(name_digest(name))

    def _is_ready(self, remote: Remote) -> bool:
        """A file that is being rewritten keeps what it gave before, and a new one waits."""
        before = self.before(remote.name)
        if remote.is_busy and before and before.context is None:
            raise PostponedError(f"{remote.name} is still being written.")
        return not remote.is_busy or before is not None

    def _as_known(self, file: InputFile) -> InputFile:
        before = self.before(file.name)
        if before and before.context and self._is_untouched(file, before):
            return InputFile(file.path, file.name, file.is_named, may_be_archive=False)
        return file

    def _is_untouched(self, file: InputFile, before: FileRecord) -> bool:
        stamp = self._local_stamp(file)
        return bool(stamp) and (stamp == before.stamp or self._remotes[file.name].is_busy)

    @property
    def is_unchanged(self) -> bool:
        return self.checksum == self._known_checksum

    def __call__(self, contents: list[Contents], progress: Progress) -> None:
        self.records = {one.file.name: self._fingerprint(one.file) for one in contents}
        checksums = {name: record.checksum for name, record in self.records.items()}
        self.checksum = digest(checksums, [asdict(one.options) for one in contents[:1]])
        for archive in self.files:
            if archive.name not in self.records:
                self.records[archive.name] = FileRecord(self._local_stamp(archive), "")
        if self.is_unchanged:
            return self._keep(self.records)
        same = {one.file.name: one for one in contents if self._has_same_data(one.file.name)}
        pending = reading.read_descriptions([one for one in contents if one.file.name not in same], contents)
        contexts = {
            one.file.name: self._context(one) for one in [*same.values(), *(pair[0] for pair in pending)]
        }
        self.kept = {name for name in same if contexts[name] == self._known[name_digest(name)].context}
        fresh = [one for one in contents if one.file.name not in self.kept]
        pending += self._recognised(one for one in fresh if one.file.name in same)
        kept_digests = set(map(name_digest, self.kept))
        touched = {own for key, old in self._known.items() if key not in kept_digests for own in old.subjects}
        while True:
            reading.read_data(pending, progress)
            touched.update(*(self._note(one, contexts.get(one.file.name)) for one in fresh))
            sharing = sorted(
                n for n in self.kept if not touched.isdisjoint(self._known[name_digest(n)].subjects)
            )
            if not sharing:
                break
            self.kept.difference_update(sharing)
            fresh = [same[name] for name in sharing]
            pending = self._recognised(fresh)
        if contents and not any(one.problems for one in contents):
            self.pipelines = self._service.pipelines(contents)
        return self._keep(self.kept)

    def _keep(self, names: Iterable[str]) -> None:
        for name in names:
            if before := self.before(name):
                stamp = self.records[name].stamp
                self.records[name] = before if stamp == before.stamp else replace(before, stamp=stamp)

    def _fingerprint(self, file: InputFile) -> FileRecord:
        if (before := self.before(file.name)) and self._is_untouched(file, before):
            return FileRecord(before.stamp, before.checksum)
        return FileRecord(self._local_stamp(file), file.checksum())

    def _local_stamp(self, file: InputFile) -> str | None:
        """A server's stamp is only a hint, and its file is here to be hashed."""
        remote = self._remotes.get(file.name)
        return remote.stamp if remote and remote.location == str(file.path) else None

    def _has_same_data(self, name: str) -> bool:
        before = self.before(name)
        return bool(before and before.context and before.checksum == self.records[name].checksum)

    def _recognised(self, files: Iterable[Contents]) -> reading.Recognised:
        listed = list(files)
        for one in listed:
            if (remote := self._remotes.get(one.file.name)) and remote.is_busy:
                raise PostponedError(f"{remote.name} is still being written.")
        return reading.recognised(listed)

    def _context(self, contents: Contents) -> str:
        said: dict[str, Any] = {}
        for name, value in [*vars(contents.hint).items(), ("options", contents.options)]:
            if name in ("transcripts", "aliases", "options") and value:  # Large, or shared by all files.
                if id(value) not in self._shared:
                    self._shared[id(value)] = digest(asdict(value) if name == "options" else value)
                said[name] = self._shared[id(value)]
            elif value:
                said[name] = value
        return digest(said)

    def _note(self, contents: Contents, context: str | None) -> list[int]:
        """Complete the record of a file that was read. Returns its subjects."""
        subjects: set[int] = set()
        if not contents.problems and (contents.parts or contents.assayed):
            try:
                subjects = {subject(assay.sample_id, assay.kind) for assay, _ in assays_in(contents)}
            except InputError as error:
                contents.problems.append(error)
        name, before = contents.file.name, self.before(contents.file.name)
        if contents.not_read and before and before.assay_ids:
            contents.problem(None, f"held data until now, but cannot be read: {contents.not_read}.")
        states_facts = contents.samples or contents.patients
        self.records[name] = replace(
            self.records[name], context=None if states_facts else context, subjects=sorted(subjects)
        )
        return sorted(subjects)
