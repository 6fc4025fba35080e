"""Tiny datasets in the published formats, and a local server to download them from."""

import gzip
import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from course_utils.datasets import _catalogue, _mulan, _pictures, _reuters


def _arff(rows):
    columns = (
        "@attribute a numeric\n@ATTRIBUTE b numeric\n@attribute sea {0,1}\n@attribute sky {0,1}"
    )
    return f"% a comment\n@relation tiny\n\n{columns}\n\n@data\n{rows}\n".encode()


def _idx(values):
    header = bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes()
    return gzip.compress(header + values.astype(np.uint8).tobytes())


def _cifar_records(classes):
    """Each picture's red plane is its class, its green 100 more and its blue 200 more."""
    return b"".join(bytes([c] + [c] * 1024 + [c + 100] * 1024 + [c + 200] * 1024) for c in classes)


def _tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def tar():
    return _tar


@pytest.fixture
def published(monkeypatch):
    """Dataset -> the contents of its published files. The readers expect these small sizes."""
    for name in _mulan.BENCHMARKS:
        monkeypatch.setitem(_mulan.BENCHMARKS, name, (name, (3, 2), 2, 2))
    monkeypatch.setattr(_pictures, "CIFAR_ROWS", (20, 10))
    monkeypatch.setattr(_pictures, "FASHION_ROWS", (20, 10))
    monkeypatch.setattr(_reuters, "N_LYRL", 8)
    monkeypatch.setattr(_reuters, "N_SAMPLE", 10)

    dense = [_arff("0.5,0,1,0\n0,-2,0,1\n0,0,0,0"), _arff("1,1,1,1\n0,3,0,1")]
    sparse = [_arff("{0 0.5,2 1}\n{1 -2, 3 1}\n{}"), _arff("{0 1,1 1,2 1,3 1}\n{1 3,3 1}")]
    # Story 100 + i has word i + 1, the last word, and topic i % 4.
    vectors = "".join(f"{100 + i}  {i + 1}:0.6 47236:0.8\n" for i in range(8))
    topics = "".join(
        f"C15 {100 + i} 1\n{_reuters.TOPICS[i % 4]} {100 + i} 1\n" for i in reversed(range(12))
    )
    classes = [np.arange(20) % 10, np.arange(10)]
    cifar = {
        "cifar-10-batches-bin/data_batch_2.bin": _cifar_records(range(10)),
        "cifar-10-batches-bin/readme.html": b"<p>",
        "cifar-10-batches-bin/test_batch.bin": _cifar_records(range(10)),
        "cifar-10-batches-bin/data_batch_1.bin": _cifar_records(range(10)),
    }
    return {
        "scene": dense,
        "yeast": dense,
        "tmc": sparse,
        "reuters": [gzip.compress(vectors.encode()), gzip.compress(topics.encode())],
        "cifar10": [_tar(cifar)],
        "fashion-mnist": [
            _idx(values) for y in classes for values in (np.tile(y[:, None, None], (28, 28)), y)
        ],
        "obd": [b"item_id,click\n" + b"1,0\n" * 50_000, b"item_id,click\n2,1\n"],
    }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        if self.path not in server.files:
            self.send_error(404)
            return
        content = server.files[self.path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: server.hang_up_after])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(published, no_data, tmp_path, monkeypatch):
    """Stands in for every public host: the registry points at it, with the tiny files' hashes."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.files, server.requests, server.hang_up_after = {}, [], None
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    registry = ""
    for name in _catalogue.CATALOGUE:
        for file, content in zip(_catalogue.published(name).registry, published[name], strict=True):
            server.files[f"/{file}"] = content
            url = f"http://127.0.0.1:{server.server_port}/{file}"
            registry += f"{file} {hashlib.sha256(content).hexdigest()} {url}\n"
    (tmp_path / "registry.txt").write_text(registry, encoding="utf-8")
    monkeypatch.setattr(_catalogue, "REGISTRY", tmp_path / "registry.txt")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
