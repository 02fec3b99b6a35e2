"""Export, and import with its preview."""

import io
import zipfile
import zlib
from collections import Counter
from pathlib import PurePosixPath

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartParser
from starlette.responses import Response

from ....client import transfer
from ..routing import Routes
from ..signins import Upload
from ..visit import Visit

routes = Routes()
UPLOAD_MEGABYTES = 32
_UPLOAD_BYTES = UPLOAD_MEGABYTES * 2**20
_SHOWN = 50
# Otherwise a large upload would wait on the disk, unencrypted.
MultiPartParser.spool_max_size = _UPLOAD_BYTES


@routes.get("/transfer")
def forms(v: Visit, **values: object) -> Response:
    return v.page("transfer", megabytes=UPLOAD_MEGABYTES, **{"work": None} | values)


@routes.post("/transfer/export", forms)
def export(v: Visit) -> Response:
    memories = transfer.export.memories(v.client, include_secret=bool(v.get("secret")))
    if v.get("format") != "markdown":
        lines = "".join(f"{line}\n" for line in transfer.export.json_lines(memories))
        return _download("memories.jsonl", lines.encode())
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in transfer.export.markdown_files(memories):
            archive.writestr(f"memories/{name}", text)
    return _download("memories.zip", packed.getvalue())


def _download(name: str, data: bytes) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(data, media_type="application/octet-stream", headers=headers)


@routes.post("/transfer/preview", forms, upload_bytes=_UPLOAD_BYTES)
def preview(v: Visit) -> Response:
    options = transfer.Options(
        space=v.get("space").strip() or None,
        sensitivity=v.get("level") or None,
        day_first={"day": True, "month": False}.get(v.get("dates")),
    )
    upload = Upload(_files(v), options, bool(v.get("overwrite")))
    return _report(v, *_compare(v, upload), name=v.signins.hold(v.signin, upload))


@routes.post("/transfer/apply", forms)
def apply(v: Visit) -> Response:
    if (upload := v.signins.release(v.signin, v.get("upload"))) is None:
        raise v.refuse("upload_gone")
    loaded, work = _compare(v, upload)
    list(work.apply())
    return _report(v, loaded, work, name="")


def _compare(v: Visit, upload: Upload) -> tuple[transfer.Loaded, transfer.Import]:
    loaded = transfer.load(upload.files, upload.options)
    return loaded, transfer.Import(v.client, loaded, overwrite=upload.overwrite)


def _report(v: Visit, loaded: transfer.Loaded, work: transfer.Import, name: str) -> Response:
    todo = [outcome for outcome in work.outcomes if outcome.action in ("add", "update")]
    return forms(
        v,
        work=work,
        notes=loaded.notes[:_SHOWN],
        levels=Counter(outcome.record.fields["sensitivity"] for outcome in todo),
        todo=todo[:_SHOWN],
        problems=[outcome for outcome in work.outcomes if outcome.why][:_SHOWN],
        upload=name,
    )


def _files(v: Visit) -> dict[str, bytes]:
    sent = [one for one in v.form.getlist("files") if isinstance(one, UploadFile)]
    files = {one.filename: one.file.read() for one in sent if one.filename}
    if len(files) == 1 and (only := min(files)).lower().endswith(".zip"):
        files = _unpacked(v, files[only])
    paths = {name: PurePosixPath(name).parts for name in files}
    paths = {name: parts for name, parts in paths.items() if parts and not any(p[0] == "." for p in parts)}
    if not paths:
        raise v.refuse("no_file")
    # A folder arrives with its own name before each path.
    skipped = len({parts[0] for parts in paths.values()}) == 1 and all(parts[1:] for parts in paths.values())
    return {"/".join(parts[skipped:]): files[name] for name, parts in paths.items()}


def _unpacked(v: Visit, data: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            # Only with these two compression methods does zipfile stop at the size that an entry declares.
            plain = all(m.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members)
            if plain and sum(member.file_size for member in members) <= 2 * _UPLOAD_BYTES:
                return {member.filename: archive.open(member).read(member.file_size) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        pass
    raise v.refuse("bad_zip", most=2 * UPLOAD_MEGABYTES)
