"""A FAT file system held in memory, edited with ChaN's FatFs."""

import struct
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath
from typing import Any

import fatfs
import numpy as np

from edgevoice_export.flash import FlashError

SECTOR_BYTES = 512
ABSENT = (fatfs.FR_NO_FILE, fatfs.FR_NO_PATH)
LEAST_FAT16_CLUSTERS, LEAST_FAT32_CLUSTERS = 4085, 65525


class FatVolume:
    def __init__(self, content: bytearray) -> None:
        self.content = content
        # FatFs calls back into Python for each sector, and would lose a Ctrl-C raised there.
        # Signals reach only the main thread.
        self._thread = ThreadPoolExecutor(1)
        self._volume = fatfs.Partition(fatfs.RamDisk(content, SECTOR_BYTES))
        if self._call(fatfs.pyf_mount, self._volume.fs, self._volume.pname, 1) != fatfs.FR_OK:
            self.close()
            raise FlashError("The image's first partition is not FAT, so it is not Raspberry Pi OS.")

    def close(self) -> None:
        self._thread.shutdown()
        self._volume.unmount()

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        return self._thread.submit(function, *arguments).result()

    def _path(self, name: object) -> bytes:
        return b"%s/%s" % (self._volume.pname, str(name).encode())

    @staticmethod
    def _check(status: int, name: object, *harmless: int) -> bool:
        if status != fatfs.FR_OK and status not in harmless:
            raise FlashError(f"The image's boot partition is damaged at {name} (FatFs status {status}).")
        return bool(status == fatfs.FR_OK)

    def names(self, folder: str) -> list[str]:
        handle, entry, names = fatfs.DIR_Handle(), fatfs.FILINFO_Handle(), []
        if self._check(self._call(fatfs.pyf_opendir, handle, self._path(folder)), folder, *ABSENT):
            while self._check(self._call(fatfs.pyf_readdir, handle, entry), folder) and entry.get_name():
                if not entry.is_directory():
                    names.append(entry.get_name())
        return sorted(names)

    def read(self, name: str) -> bytes | None:
        handle, entry, path = fatfs.FIL_Handle(), fatfs.FILINFO_Handle(), self._path(name)
        if not self._check(self._call(fatfs.pyf_stat, path, entry), name, *ABSENT):
            return None
        self._check(self._call(fatfs.pyf_open, handle, path, fatfs.FA_READ), name)
        status, content = self._call(fatfs.pyf_read, handle, entry.get_size())
        self._check(status, name)
        return bytes(content)

    def write(self, name: str, content: bytes) -> None:
        for folder in reversed(PurePosixPath(name).parents[:-1]):
            self._check(self._call(fatfs.pyf_mkdir, self._path(folder)), folder, fatfs.FR_EXIST)
        handle, mode = fatfs.FIL_Handle(), fatfs.FA_WRITE | fatfs.FA_CREATE_ALWAYS
        self._check(self._call(fatfs.pyf_open, handle, self._path(name), mode), name)
        try:
            _, written_bytes = self._call(fatfs.pyf_write, handle, content)
        except fatfs.FatFSException as error:
            self._check(error.code, name)
        self._check(self._call(fatfs.pyf_close, handle), name)
        if written_bytes != len(content):
            raise FlashError(f"The image's boot partition filled up at {name}.")

    def remove(self, name: str) -> None:
        self._check(self._call(fatfs.pyf_unlink, self._path(name)), name, *ABSENT)

    def free_bytes(self) -> int:
        """Counted in the allocation table, because the binding leaves out `f_getfree`."""
        per_cluster, reserved, tables, root_entries, short_total, short_table, total, table = (
            struct.unpack_from("<BHBHHxH8xII", self.content, 13)
        )
        overhead = reserved + tables * (short_table or table) + root_entries * 32 // SECTOR_BYTES
        clusters = ((short_total or total) - overhead) // per_cluster
        if clusters < LEAST_FAT16_CLUSTERS:
            raise FlashError("The image's boot partition is FAT12, which is too small.")
        entry_type = "<u2" if clusters < LEAST_FAT32_CLUSTERS else "<u4"
        entries = np.frombuffer(self.content, entry_type, clusters + 2, reserved * SECTOR_BYTES)
        return int((clusters - np.count_nonzero(entries[2:])) * per_cluster * SECTOR_BYTES)
