"""Choosing a Debian mirror, and reading from it only what Debian has signed."""

import gzip
import http.client
import lzma
import re
import ssl
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import truststore

from edgevoice_export.flash import FlashError
from edgevoice_export.flash.board.layout import SUITE
from edgevoice_export.flash.board.packing_list import sha256

PUBLIC_MIRROR = "https://deb.debian.org/debian"
RELEASE_KEY = Path(__file__).with_name("trixie-release-key.asc")
INDEX = "main/binary-arm64/Packages"
DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".xz": lzma.decompress,
    ".gz": gzip.decompress,
    "": bytes,
}
DEBIAN_SUITES = {
    "bullseye",
    "bookworm",
    "trixie",
    "forky",
    "sid",
    "oldstable",
    "stable",
    "testing",
    "unstable",
}


def _apt_sources(apt_folder: Path) -> list[tuple[str, str]]:
    """Addresses and suites from the system's own two lists. The others there belong to third parties."""
    paths = apt_folder / "sources.list", apt_folder / "sources.list.d" / "debian.sources"
    one_line, stanzas = (path.read_text("utf-8", "replace") if path.is_file() else "" for path in paths)
    sources = re.findall(r"^\s*deb\s+(?:\[.*?\]\s*)?(\S+)\s+(\S+)", one_line, re.MULTILINE)
    for stanza in re.split(r"\n\s*\n", stanzas):
        fields = {key.lower(): value for key, value in re.findall(r"^(\w+):\s*(\S+)", stanza, re.MULTILINE)}
        if fields.get("enabled") != "no":
            sources.append((fields.get("uris", ""), fields.get("suites", "")))
    return sources


def host_mirror(apt_folder: Path = Path("/etc/apt")) -> str:
    for address, suite in _apt_sources(apt_folder):
        if address.startswith("mirror+file:"):  # Debian's cloud images name a list of mirrors
            listed = Path(urlsplit(address).path).read_text("utf-8")
            address = "".join(re.findall(r"^\w+:\S+", listed, re.MULTILINE)[:1])
        # Raspbian shares Debian's suite names, but has no arm64.
        if suite in DEBIAN_SUITES and address.startswith(("http", "file:")) and "raspbian" not in address:
            return address.rstrip("/")
    return PUBLIC_MIRROR


def choose_mirror(given: str | None) -> str:
    if given is None:
        return host_mirror()
    if Path(given).is_dir():
        return Path(given).resolve().as_uri()
    if not given.startswith(("http://", "https://", "file:")):
        raise FlashError(f"--mirror {given} is neither a folder nor an address such as {PUBLIC_MIRROR}.")
    return given.rstrip("/")


def download(url: str, checksum: str | None = None) -> bytes:
    # The system's own authorities: python.org's Python for macOS comes trusting none.
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if url.startswith("https:") else None
    try:
        with urllib.request.urlopen(url, timeout=60, context=context) as response:
            content: bytes = response.read()
    except (OSError, ValueError, http.client.HTTPException) as error:
        is_gone = isinstance(error, urllib.error.HTTPError) and error.code == 404 and checksum
        advice = "The mirror has moved on: use --refresh" if is_gone else "Check the network, or use --mirror"
        raise FlashError(f"Cannot download {url}: {getattr(error, 'reason', error)}. {advice}.") from None
    if checksum and sha256(content) != checksum:
        raise FlashError(f"{url} does not match its checksum. Try again, or use another --mirror.")
    return content


def signed_text(message: bytes) -> bytes:
    try:
        import pysequoia
    except ModuleNotFoundError:
        raise FlashError(
            "Debian's signature needs pysequoia, which has no build for this Python. Use Python 3.13."
        ) from None
    key = pysequoia.Cert.from_bytes(RELEASE_KEY.read_bytes())
    try:
        return pysequoia.verify(message, lambda _: [key]).bytes or b""
    except RuntimeError:
        raise FlashError(
            f"The mirror's index does not carry Debian's signature for {SUITE}."
            " Check this computer's clock, or use another --mirror."
        ) from None


def download_index(mirror: str) -> str:
    """A mirror on this machine is the operator's own, and need not be signed."""
    folder = f"{mirror}/dists/{SUITE}"
    if mirror.startswith("file:") or re.match(
        r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)", mirror
    ):
        release = download(f"{folder}/Release")
    else:
        release = signed_text(download(f"{folder}/InRelease"))
    listed = re.findall(r"^ ([0-9a-f]{64}) +\d+ (\S+)", release.decode("utf-8", "replace"), re.MULTILINE)
    checksums = {name: checksum for checksum, name in listed}
    for suffix, decompress in DECOMPRESSORS.items():
        if checksum := checksums.get(INDEX + suffix):
            return decompress(download(f"{folder}/{INDEX}{suffix}", checksum)).decode()
    raise FlashError(f"{mirror} has no arm64 packages for Debian {SUITE}. Use another --mirror.")
