"""The GDC, GEO, cBioPortal, Xena and a webhook on one loopback port, as they are documented, with faults."""

import gzip
import hashlib
import io
import json
import re
import tarfile
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

WORKFLOWS = {
    "Masked Somatic Mutation": "Aliquot Ensemble Somatic Variant Merging and Masking",
    "Masked Copy Number Segment": "DNAcopy",
    "Gene Level Copy Number": "ASCAT3",
    "Gene Expression Quantification": "STAR - Counts",
    "miRNA Expression Quantification": "BCGSC miRNA Profiling",
    "Methylation Beta Value": "SeSAMe Methylation Beta Estimation",
}
ERROR_PAGE = b"<!DOCTYPE html><html><body><h1>Down for maintenance</h1></body></html>"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    at: float
    sent: int = 0


@dataclass
class Fault:
    """For the next few requests whose `METHOD path` matches."""

    pattern: str
    times: float = 1
    status: int | None = None
    headers: dict = field(default_factory=dict)
    body: bytes | None = None
    cut_after: int | None = None
    """The connection closes after this many bytes."""
    hang: threading.Event | None = None
    """It stays silent until this is set."""
    after: int = 0
    """Matching requests to let through first."""


def gz(content, when=0):
    return gzip.compress(content if isinstance(content, bytes) else content.encode(), 1, mtime=when)


def tar(files, when=0):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            data = content if isinstance(content, bytes) else content.encode()
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(data), when
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def series_matrix(series, samples, processing="minfi"):
    """`samples` gives each GSM id its characteristics, and its betas by probe."""

    def line(name, cells):
        return "\t".join([name, *(f'"{cell}"' for cell in cells)])

    said = [own for own, _ in samples.values()]
    probes = list(next(iter(samples.values()))[1])
    lines = [
        line("!Series_title", ["A series"]),
        line("!Series_geo_accession", [series]),
        "",
        line("!Sample_title", [f"title of {name}" for name in samples]),
        line("!Sample_geo_accession", samples),
        *(
            line("!Sample_characteristics_ch1", [(own + [""] * 9)[n] for own in said])
            for n in range(max(map(len, said)))
        ),
        line("!Sample_data_processing", [processing] * len(samples)),
        line("!Sample_platform_id", ["GPL13534"] * len(samples)),
        "!series_matrix_table_begin",
        line('"ID_REF"', samples),
        *("\t".join([f'"{probe}"', *(str(own[probe]) for _, own in samples.values())]) for probe in probes),
        "!series_matrix_table_end",
    ]
    return "\n".join(lines) + "\n"


class Upstream(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.hits, self.updated, self.matches = {}, {}, {}, {}
        self.found = []
        """What GEO's search finds."""
        self.log, self.faults, self.hooks = [], [], []
        self.data_release = "Data Release 46.0 - August 10, 2026"
        self.has_etags, self.has_head, self.largest_page = True, True, 10_000
        self.bytes_per_second, self.link = None, threading.Lock()
        self.hold = lambda request: None
        """Called before each answer."""
        self.lock = threading.Lock()

    def handle_error(self, request, client_address):
        """Clients hang up, and are killed."""

    def fail(self, pattern, **how):
        self.faults.append(Fault(pattern, **how))

    def downloads(self):
        """The requests for data since the last call."""
        with self.lock:
            log, self.log = self.log, []
        is_data = re.compile(r"/data|.*(\.gz|\.tsv|\.txt)$|/download/(?!.*\.json$)")
        return [own for own in log if own.method != "HEAD" and is_data.match(own.path)]

    def add_gdc(self, aliquot, data_type, name, content, project="TCGA-LUAD", **more):
        """Returns the file's id. A MAF's hit lists the normal sample first."""
        content = content if isinstance(content, bytes) else content.encode()
        md5 = hashlib.md5(content).hexdigest()
        file_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{aliquot} {name} {md5}"))

        def sample(barcode):
            portions = [{"analytes": [{"aliquots": [{"submitter_id": barcode, "aliquot_id": file_id}]}]}]
            is_tumour = barcode[13] == "0"
            described = {
                "tissue_type": "Tumor" if is_tumour else "Normal",
                "tumor_descriptor": "Primary" if is_tumour else "Not Applicable",
            }
            return {"submitter_id": barcode[:16], **described, "portions": portions}

        normal = [sample(f"{aliquot[:12]}-10A-01D-0001-01")] if "Mutation" in data_type else []
        case = {
            "submitter_id": aliquot[:12],
            "project": {"project_id": project},
            "samples": [*normal, sample(aliquot)],
            "demographic": {"sex_at_birth": "female", "vital_status": "Dead", "days_to_death": 400},
            "diagnoses": [{"age_at_diagnosis": 21915, "primary_diagnosis": "Adenocarcinoma, NOS"}],
        }
        hit = {
            "file_id": file_id,
            "file_name": name,
            "file_size": len(content),
            "md5sum": md5,
            "access": "open",
        }
        analysis = {"workflow_type": WORKFLOWS[data_type], "workflow_version": "v1"}
        self.hits[file_id] = hit | {"data_type": data_type, "analysis": analysis, "cases": [case], **more}
        self.files[f"/data/{file_id}"] = content
        return file_id

    def put_series(self, series, text, platform="", when=0):
        folder = f"/geo/series/{series[:3]}{series[3:-3]}nnn/{series}"
        self.files[f"{folder}/matrix/{series}{platform and '-'}{platform}_series_matrix.txt.gz"] = gz(
            text, when
        )
        self.updated[series] = "Jul 06 2022"
        return folder

    def put_study(self, study, files, when=0):
        self.files[f"/{study}.tar.gz"] = gz(
            tar({f"{study}/{name}": own for name, own in files.items()}, when)
        )
        self.files["/study_list.json"] = json.dumps(
            [name[1:-7] for name in self.files if name.endswith(".tar.gz")]
        ).encode()

    def put_table(self, name, text, is_compressed=True, **metadata):
        self.files[f"/download/{name}" + ".gz" * is_compressed] = gz(text) if is_compressed else text.encode()
        self.files[f"/download/{name}.json"] = json.dumps(
            {"type": "genomicMatrix", "version": "2017-10-13", **metadata}
        ).encode()


@contextmanager
def serving():
    with Upstream() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            for fault in server.faults:
                if fault.hang:
                    fault.hang.set()
            server.shutdown()


def _values(node, path):
    if isinstance(node, list):
        return [value for own in node for value in _values(own, path)]
    return _values(node.get(path[0], []), path[1:]) if path else [node]


def _passes(hit, rule):
    if rule["op"] == "and":
        return all(_passes(hit, own) for own in rule["content"])
    return any(
        value in rule["content"]["value"] for value in _values(hit, rule["content"]["field"].split("."))
    )


def _with_fields(node, tree):
    if isinstance(node, list):
        return [_with_fields(own, tree) for own in node]
    return (
        {name: _with_fields(node[name], own) for name, own in tree.items() if name in node} if tree else node
    )


class Handler(BaseHTTPRequestHandler):
    """It serves as a proxy too, since it ignores the host in a request's line."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def answer(self):
        server, parts = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(parts.query)) | json.loads(body or "{}")
        request = Request(self.command, unquote(parts.path), query, dict(self.headers), time.monotonic())
        fault = Fault("")
        with server.lock:
            server.log.append(request)
            for own in server.faults:
                if own.times and re.search(own.pattern, f"{request.method} {request.path}"):
                    own.after -= 1
                    if own.after < 0:
                        own.times, fault = own.times - 1, own
                        break
        server.hold(request)
        if fault.status or fault.body is not None:
            status, headers, content = fault.status or 200, fault.headers, fault.body or b""
        else:
            status, headers, content = self.route(request)
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = fault.cut_after is not None
        if request.method != "HEAD":
            content = content[: fault.cut_after]
            request.sent = len(content)
            with server.link:
                time.sleep(len(content) / (server.bytes_per_second or float("inf")))
            with suppress(OSError):
                self.wfile.write(content)
        if fault.hang:
            fault.hang.wait()

    do_GET = do_POST = do_HEAD = answer

    def route(self, request):
        server, path, query = self.server, request.path, request.query
        if request.method == "HEAD" and not server.has_head:
            return 501, {}, b""
        if path in server.files:
            return self.file(server.files[path])
        if path == "/data":
            members = {
                f"{own}/{server.hits[own]['file_name']}": server.files[f"/data/{own}"] for own in query["ids"]
            }
            if len(members) == 1:
                return 200, {}, *members.values()
            return 200, {}, gz(tar({"MANIFEST.txt": "id\tfilename\tmd5\tsize\tstate\n", **members}))
        if path == "/geo/query/acc.cgi" and query["acc"] in server.updated:
            return (
                200,
                {},
                f"^SERIES = {query['acc']}\r\n!Series_last_update_date = {server.updated[query['acc']]}\r\n".encode(),
            )
        if path.startswith("/geo/series/") and path.endswith("/"):
            return self.folder(path)
        answers = {
            "/status": lambda _: {"status": "OK", "tag": "8.5.0", "data_release": server.data_release},
            "/files": self.gdc_page,
            "/entrez/eutils/esearch.fcgi": self.search,
            "/entrez/eutils/esummary.fcgi": self.summary,
            "/hook": server.hooks.append,
        }
        if path in answers:
            return (
                200,
                {"Content-Type": "application/json"},
                json.dumps(answers[path](query), separators=(",", ":")).encode(),
            )
        return 403 if path.startswith("/download/") else 404, {}, b'{"message": "not found"}'

    def file(self, content):
        headers = {"ETag": f'"{hashlib.md5(content).hexdigest()}"'} if self.server.has_etags else {}
        span = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not span or self.headers.get("If-Range", headers.get("ETag")) != headers.get("ETag"):
            return 200, headers, content
        start, end = int(span[1]), int(span[2] or len(content) - 1)
        if start >= len(content):
            return 416, {"Content-Range": f"bytes */{len(content)}"}, b""
        return (
            206,
            headers | {"Content-Range": f"bytes {start}-{end}/{len(content)}"},
            content[start : end + 1],
        )

    def folder(self, path):
        rows = [
            f'<a href="{name[len(path) :]}">{name[len(path) :]}</a>   2026-07-12 00:35  {len(content) / 1024:.1f}K\n'
            for name, content in self.server.files.items()
            if name.startswith(path)
        ]
        if not rows:
            return 403 if path.endswith("/suppl/") else 404, {}, b"<html>Forbidden</html>"
        footer = '<a href="https://www.hhs.gov/vulnerability-disclosure-policy/index.html">HHS</a>'
        return (
            200,
            {},
            f'<html><pre>Name <hr><a href="{path[:-7]}">Parent Directory</a> -\n{"".join(rows)}<hr></pre>{footer}'.encode(),
        )

    def gdc_page(self, query):
        assert query["sort"] == "file_id:asc"
        if not query["from"]:
            self.server.matches[str(query["filters"])] = [
                hit for _, hit in sorted(self.server.hits.items()) if _passes(hit, query["filters"])
            ]
        hits = self.server.matches[str(query["filters"])]
        page = hits[query["from"] :][: min(query["size"], self.server.largest_page)]
        tree = {}
        for name in query["fields"].split(","):
            node = tree
            for step in name.split("."):
                node = node.setdefault(step, {})
        shown = [{"id": hit["file_id"], **_with_fields(hit, tree)} for hit in page]
        return {
            "data": {
                "hits": shown,
                "pagination": {"count": len(page), "total": len(hits), "from": query["from"]},
            },
            "warnings": {},
        }

    def search(self, query):
        page = self.server.found[int(query["retstart"]) :][
            : min(int(query["retmax"]), self.server.largest_page)
        ]
        return {
            "esearchresult": {
                "count": str(len(self.server.found)),
                "idlist": [str(200_000_000 + int(own[3:])) for own in page],
            }
        }

    def summary(self, query):
        records = {
            uid: {"uid": uid, "accession": f"GSE{int(uid) - 200_000_000}"} for uid in query["id"].split(",")
        }
        unknown = {"error": "cannot get document summary"}
        return {
            "result": {
                "uids": list(records),
                **{
                    uid: own if own["accession"] in self.server.updated else unknown
                    for uid, own in records.items()
                },
            }
        }
