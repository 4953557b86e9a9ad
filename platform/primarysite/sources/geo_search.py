"""Finding series with NCBI's E-utilities."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from primarysite.sources.contract import Caller, SourceError
from primarysite.wording import quoted

if TYPE_CHECKING:
    from primarysite.sources.http import Http

_PAGE = 200


def term(words: str, platforms: Sequence[str], since: date | None) -> str:
    """The whole period is searched each time, so it does not matter that the index lags."""
    on_platform = " OR ".join(f"{name}[ACCN]" for name in platforms)
    parts = [f"({words})", on_platform and f"({on_platform})", "gse[ETYP]"]
    return " AND ".join(filter(None, [*parts, f"{since:%Y/%m/%d}:3000/12/31[PDAT]" if since else ""]))


def series(http: "Http", root: str, term: str, caller: Caller) -> tuple[list[str], dict[str, str]]:
    """The accessions found, and the ids that have no record, each with the reason."""
    who = {"tool": "primarysite", "email": caller.email, "api_key": caller.ncbi_api_key}

    def ask(utility: str, **query: Any) -> Any:
        given = {name: value for name, value in who.items() if value} | query
        return http.json(
            f"{root}/entrez/eutils/{utility}.fcgi", params={"db": "gds", "retmode": "json", **given}
        )

    found, faulty = [], {}
    start, total = 0, 1
    try:
        while start < total:
            page = ask("esearch", term=term, retstart=start, retmax=_PAGE)["esearchresult"]
            if "ERROR" in page:
                raise SourceError(f"NCBI refused the search: {quoted(page['ERROR'], 200)}.")
            ids, total = page["idlist"], int(page["count"])
            if not ids and start < total:
                raise SourceError(f"The search stopped after {start:,} of {total:,} series. Narrow it.")
            records = ask("esummary", id=",".join(ids))["result"] if ids else {}
            for uid in ids:
                accession = records[uid].get("accession", "")
                if accession.startswith("GSE") and accession[3:].isdecimal():
                    found.append(accession)
                else:
                    faulty[f"UID {uid}"] = f"NCBI says {quoted(records[uid].get('error', accession))}"
            start += len(ids)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise SourceError(f"The layout of E-utilities' answer has changed, at {error}.") from None
    return found, faulty
