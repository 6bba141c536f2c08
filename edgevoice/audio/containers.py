"""The kinds of file that hold a recording: how each begins, what it is called, and who reads it."""

import re
from typing import NamedTuple

from edgevoice.audio import nsp

HEAD_BYTES = 32


class Container(NamedTuple):
    signature: bytes  # a pattern for the first bytes
    suffixes: str
    demuxer: str | None  # FFmpeg's name for it
    sndfile: bool = False  # libsndfile is tried first: it starts faster, and the board has it


WAV = Container(rb"(RIFF|RF64|BW64)....WAVE", ".wav .wave .bwf .rf64 .bw64", "wav", sndfile=True)
NSP = Container(nsp.MAGIC, ".nsp", None)
CONTAINERS = (
    WAV,
    NSP,
    Container(rb"fLaC", ".flac .fla", "flac", sndfile=True),
    Container(rb"FORM....AIF", ".aif .aiff .aifc", "aiff", sndfile=True),
    Container(rb"caff", ".caf", "caf", sndfile=True),
    Container(rb"riff", ".w64", "w64", sndfile=True),
    Container(rb"\.snd", ".au .snd", "au", sndfile=True),
    Container(rb"NIST_1A", ".sph .nist", "nistsphere", sndfile=True),
    Container(rb"OggS", ".ogg .oga .ogv .ogx .opus .spx", "ogg", sndfile=True),
    Container(rb"\xff[\xe2-\xe7\xf2-\xf7\xfa-\xff]", ".mp3 .mp2 .mpga", "mp3", sndfile=True),
    Container(rb"\xff[\xf0\xf1\xf8\xf9]", ".aac .adts", "aac"),
    Container(
        rb"....(ftyp|moov|mdat)|\0...(wide|free|skip)",
        ".m4a .m4b .m4r .m4v .mp4 .mov .qt .qta .3gp .3gpp .3ga .3g2 .3gpp2",
        "mov",
    ),
    Container(rb"\x1a\x45\xdf\xa3", ".webm .weba .mka .mkv", "matroska"),
    Container(rb"#!AMR", ".amr .awb", "amr"),
    Container(rb"\x30\x26\xb2\x75", ".wma .wmv .asf", "asf"),
    Container(rb"RIFF....AVI ", ".avi", "avi"),
    Container(rb"FLV\x01", ".flv", "flv"),
    Container(rb"(....)?G\x40[\x00\x11]", ".mts .m2ts", "mpegts"),
    Container(rb"\x0b\x77", ".ac3 .eac3", "ac3"),
    Container(rb"wvpk", ".wv", "wv"),
    Container(rb"TTA1", ".tta", "tta"),
    Container(rb"MAC ", ".ape", "ape"),
    Container(rb"Creative Voice File", ".voc", "voc"),  # libsndfile takes its blocks' headers for sound
    Container(rb"", ".ircam .sf .paf .pvf .avr .svx .8svx .sds .wve", None, sndfile=True),
)
# A file that is named outright is read whatever its name. In a folder, these are taken for recordings.
SUFFIXES = tuple(suffix for container in CONTAINERS for suffix in container.suffixes.split())


def container_of(head: bytes) -> Container:
    return next(each for each in CONTAINERS if re.match(each.signature, head, re.DOTALL))
