"""Boot partitions and images as Raspberry Pi makes them, built with the system's own FAT tools."""

import subprocess

from edgevoice import blob, load_model

ISSUE = "Raspberry Pi reference {}\nGenerated using pi-gen, 0123abc, stage{}\n"
STOCK = {
    "config.txt": "dtparam=audio=on\narm_64bit=1\n",
    "cmdline.txt": "console=tty1 root=LABEL=rootfs rootfstype=ext4 fsck.repair=yes rootwait resize\n",
    "issue.txt": ISSUE.format("2026-06-18", 2),
    "kernel8.img": "a kernel",
    "kernel_2712.img": "another kernel",
    "overlays/README": "overlays",
    "user-data": "#cloud-config\n\n#hostname: raspberrypi\n",
    "meta-data": "dsmode: local\ninstance_id: rpios-image\n",
    "network-config": "# nothing is configured\n",
}
FROM_IMAGER = {
    **STOCK,
    "cmdline.txt": STOCK["cmdline.txt"].strip() + " ds=nocloud;i=rpi-imager-1\n",
    "meta-data": "instance-id: rpi-imager-1\n",
    "user-data": (
        "#cloud-config\nhostname: clinic\nusers:\n- name: technician\n  lock_passwd: true\n"
        "runcmd:\n- [touch, /etc/imager-ran]\n"
    ),
    "network-config": "network:\n  version: 2\n  wifis:\n    wlan0:\n      access-points: {Café: {}}\n",
}
WITHOUT_CLOUD_INIT = {
    "cmdline.txt": STOCK["cmdline.txt"],
    **dict.fromkeys(["user-data", "meta-data", "network-config"]),
}
BOOT_OFFSET_BYTES = 8 << 20


def run(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, **options)


def write_files(folder, files):
    """A file whose text is None is left out."""
    for name, text in files.items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
    return folder


def write_own_model(path):
    """A built-in model with another threshold, as calibration makes one."""
    data = load_model("gmm-hos").data
    path.write_bytes(blob.encode(data._replace(threshold=data.threshold + 0.001)))
    return path


def read_files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def make_image(path, boot_folder, boot_mebibytes, root_mebibytes, fat_bits=32):
    """Returns where the second partition starts, which is left empty."""
    root_offset_bytes = BOOT_OFFSET_BYTES + (boot_mebibytes << 20)
    with path.open("wb") as stream:
        stream.truncate(root_offset_bytes + (root_mebibytes << 20))
    first = BOOT_OFFSET_BYTES // 512
    table = f"label: dos\n{first},{boot_mebibytes << 11},c\n{root_offset_bytes // 512},,83\n"
    run("sfdisk", "--quiet", "--no-tell-kernel", path, input=table.encode())
    words = [
        "mkfs.vfat",
        f"-F{fat_bits}",
        "-s1",
        "-n",
        "bootfs",
        f"--offset={first}",
        path,
        boot_mebibytes << 10,
    ]
    run(*words, capture_output=True)
    run("mcopy", "-s", "-i", f"{path}@@{BOOT_OFFSET_BYTES}", *boot_folder.iterdir(), "::")
    return root_offset_bytes


def extract(image, folder, offset_bytes=BOOT_OFFSET_BYTES):
    """The files of a FAT file system, as mtools reads them."""
    folder.mkdir()
    run("mcopy", "-s", "-i", f"{image}@@{offset_bytes}", "::*", folder)
    return read_files(folder)
