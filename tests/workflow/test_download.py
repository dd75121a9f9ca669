"""The download rule, against a server on loopback."""

import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from phylowf.alignment.download import download
from phylowf.errors import UserError
from tests.runs import configured, snakemake

FASTA = b">Aquifex pyrophilus\nACGTAC\n>Thermus\nacgtTC\n"
GENOMES = {"NC_1.1": "TTACGTACTT", "NC_2.1": "ACGTTCGG"}
TARGET = "results/d/alignment/all.fasta"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = {key: values[0] for key, values in parse_qs(address.query).items()}
        body = {"/page": b"<html>Busy</html>", "/changed": FASTA + b"\n"}.get(address.path, FASTA)
        self.server.queries.append(query)
        if self.server.refusals:
            self.send_response(self.server.refusals.pop())
            self.send_header("Retry-After", "7")
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        if query:
            cut = GENOMES[query["id"]][int(query["seq_start"]) - 1 : int(query["seq_stop"])]
            body = f">{query['id']} genome\n{cut}\n".encode()
        self.send_response(404 if address.path == "/error" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:-5] if address.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.queries, server.refusals = [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def source(server, path):
    sequences = {
        "Apyr": {"record": "Aquifex", "sha256": sha256(b"ACGTAC")},
        "Tthe": {"record": "Thermus", "sha256": sha256(b"ACGTTC")},
    }
    url = f"http://127.0.0.1:{server.server_port}{path}"
    return {"file": "d/a.fasta", "url": url, "sha256": sha256(FASTA), "sequences": sequences}


def by_accession(server):
    wanted = source(server, "/efetch")
    wanted["sequences"]["Apyr"] |= {"accession": "NC_1.1", "start": 3, "end": 8}
    wanted["sequences"]["Tthe"] |= {"accession": "NC_2.1", "start": 1, "end": 6}
    return wanted


@pytest.mark.parametrize("status", [429, 502])
def test_a_busy_server_is_asked_again_when_it_says(server, monkeypatch, status):
    waits, own, sleep = [], threading.current_thread(), time.sleep

    def wait(seconds):  # the threads of earlier tests' locks sleep too
        (waits.append if threading.current_thread() is own else sleep)(seconds)

    monkeypatch.setattr(time, "sleep", wait)
    server.refusals = [status]
    assert download(by_accession(server)).records() == [("Apyr", "ACGTAC"), ("Tthe", "ACGTTC")]
    assert waits[0] == 7
    assert [query["tool"] for query in server.queries] == ["phylowf"] * 3

    server.refusals = [status] * 9
    with pytest.raises(UserError, match=f"accession NC_1.1: the server answered {status}"):
        download(by_accession(server))


def test_sequences_by_accession_and_coordinates(server):
    wanted = by_accession(server)
    assert download(wanted).records() == [("Apyr", "ACGTAC"), ("Tthe", "ACGTTC")]
    wanted["sequences"]["Tthe"] |= {"start": 2, "end": 7}
    with pytest.raises(UserError, match="the checksum is wrong for Tthe"):
        download(wanted)


@pytest.mark.parametrize(
    ("path", "message"), [("/error", "answered 404"), ("/page", "not FASTA"), ("/cut", "cut off")]
)
def test_a_bad_reply_is_explained(server, path, message):
    with pytest.raises(UserError, match=message):
        download(source(server, path))


def test_a_bad_reply_leaves_no_file(server, tmp_path):
    dataset = {"download": source(server, "/changed")}
    arguments = configured(tmp_path, {"d": dataset}, data_dir="data")
    assert "checksum is wrong" in snakemake(tmp_path, TARGET, *arguments, succeeds=False)
    assert [path for path in tmp_path.glob("data/**/*") if path.is_file()] == []


def test_a_forced_rerun_without_the_server_keeps_the_file(server, tmp_path):
    arguments = configured(tmp_path, {"d": {"download": source(server, "/")}}, data_dir="data")
    snakemake(tmp_path, TARGET, *arguments)
    server.shutdown()
    server.server_close()
    assert "Nothing to be done" in snakemake(tmp_path, TARGET, *arguments)
    snakemake(tmp_path, TARGET, "--forceall", *arguments)
    assert (tmp_path / "data/d/a.fasta").read_text() == ">Apyr\nACGTAC\n>Tthe\nACGTTC\n"
