"""Builds a Debian arm64 image laid out like Raspberry Pi OS Lite, and a kernel for qemu's `virt`."""

import lzma
import shutil
from contextlib import ExitStack, contextmanager
from pathlib import Path

from flash.cards import FROM_IMAGER, WITHOUT_CLOUD_INIT, make_image, run, write_files

# What Raspberry Pi OS Lite has and the kiosk relies on. PortAudio is left out on purpose.
PACKAGES = (
    "python3,cloud-init,iproute2,systemd,systemd-sysv,udev,dbus,libpam-systemd,kmod,alsa-utils,e2fsprogs"
)
BINFMT = Path("/proc/sys/fs/binfmt_misc")
EARLY_MODULES = ["virtio_pci", "virtio_blk", "virtio_console", "crc32c_generic", "ext4"]
INIT = """#!/busybox sh
/busybox mkdir -p /dev /root
/busybox mount -t devtmpfs dev /dev
for module in /*.ko; do /busybox insmod $module; done
until /busybox mount -t ext4 /dev/vda2 /root; do /busybox sleep 1; done
exec /busybox switch_root /root /sbin/init
"""
LIKE_RASPBERRY_PI_OS = {
    "etc/fstab": "LABEL=rootfs / ext4 noatime 0 0\nLABEL=bootfs /boot/firmware vfat defaults 0 0\n",
    "etc/machine-id": "",
    "etc/hostname": "raspberrypi\n",
    "boot/firmware/.mount-point": "",
    "etc/cloud/cloud.cfg.d/99_raspberry-pi.cfg": (
        "datasource_list: [NoCloud, None]\ndatasource: {NoCloud: {seedfrom: 'file:///boot/firmware'}}\n"
        "network: {config: disabled}\nssh_deletekeys: false\nssh_genkeytypes: []\ngrowpart: {mode: 'off'}\n"
    ),
    "etc/systemd/system/cloud-init-main.service.d/boot.conf": "[Unit]\nRequiresMountsFor=/boot/firmware\n",
    # Like the first-boot wizard, it holds up the boot until someone answers.
    "usr/lib/systemd/system/userconfig.service": (
        "[Unit]\nAfter=systemd-user-sessions.service\n[Service]\nType=oneshot\n"
        "ExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
    ),
}


@contextmanager
def arm64_programs():
    """Lets this machine run arm64 programs, and puts that machine-wide setting back afterwards."""
    with ExitStack() as undo:
        if not (BINFMT / "register").exists():
            run("mount", "-t", "binfmt_misc", "binfmt_misc", BINFMT)
            undo.callback(run, "umount", BINFMT)
        if not (BINFMT / "qemu-aarch64").exists():
            (BINFMT / "register").write_bytes(Path("/usr/lib/binfmt.d/qemu-aarch64.conf").read_bytes())
            undo.callback((BINFMT / "qemu-aarch64").write_bytes, b"-1")
        yield


def build_root(root, mirror):
    unfinished = root.with_suffix(".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    with arm64_programs():
        run(
            *("mmdebstrap", "--mode=root", "--arch=arm64", "--variant=apt", f"--include={PACKAGES}"),
            *("trixie", unfinished, mirror),
        )
    unfinished.rename(root)


def build_kernel(folder, root, mirror):
    """Unpacks Debian's kernel, puts its modules in the root, and makes an initrd that only mounts that."""
    unpacked, early = folder / "unpacked", folder / "early"
    shutil.rmtree(folder, ignore_errors=True)
    early.mkdir(parents=True)
    run(
        *("mmdebstrap", "--variant=extract", "--arch=arm64", "--include=linux-image-arm64,busybox-static"),
        *("trixie", unpacked, mirror),
    )
    (modules,) = unpacked.glob("usr/lib/modules/*")
    shutil.copytree(modules, root / "usr/lib/modules" / modules.name, dirs_exist_ok=True)
    run("depmod", "-b", root, modules.name)
    words = ["modprobe", "-d", root, "-S", modules.name, "--show-depends", "-a", *EARLY_MODULES]
    lines = run(*words, capture_output=True, text=True).stdout.splitlines()
    for number, path in enumerate(dict.fromkeys(line.split()[1] for line in lines if "insmod" in line)):
        (early / f"{number:02}.ko").write_bytes(lzma.decompress(Path(path).read_bytes()))
    shutil.copy(unpacked / "usr/bin/busybox", early)
    (early / "init").write_text(INIT)
    (early / "init").chmod(0o755)
    names = "\n".join(path.name for path in early.iterdir()).encode()
    run("cpio", "--quiet", "-o", "-Hnewc", "-O", folder / "initrd", input=names, cwd=early)
    shutil.copy(unpacked / "boot" / f"vmlinuz-{modules.name}", folder / "vmlinuz")
    shutil.rmtree(unpacked)


def without_cloud_init(root):
    """A copy with none of that package's files, as when rpi-preseed has taken its place."""
    copy = root.with_name("root-without-cloud-init")
    shutil.rmtree(copy, ignore_errors=True)
    run("cp", "--archive", "--link", root, copy)
    listed = (root / "var/lib/dpkg/info/cloud-init.list").read_text().splitlines()
    for path in [*(copy / name.lstrip("/") for name in listed), *copy.glob("etc/systemd/system/*/cloud-*")]:
        if not path.is_dir():
            path.unlink(missing_ok=True)
    return copy


def build_image(work, mirror, has_cloud_init):
    """A card as Raspberry Pi Imager leaves it. The root and the kernel are slow to make, and are kept."""
    root, kernel, image = work / "root", work / "kernel", work / "stock.img"
    if not root.exists():
        build_root(root, mirror)
    if not (kernel / "vmlinuz").exists():
        build_kernel(kernel, root, mirror)
    write_files(root, LIKE_RASPBERRY_PI_OS)
    run("systemctl", "--quiet", f"--root={root}", "enable", "userconfig.service")
    assert not list(root.glob("usr/lib/*/libportaudio*")), "the root must lack PortAudio"
    # The firmware and kernels of the real partition take about this much.
    boot_files = {**FROM_IMAGER, "kernel8.img": "0" * 80_000_000}
    if not has_cloud_init:
        root, boot_files = without_cloud_init(root), boot_files | WITHOUT_CLOUD_INIT
    shutil.rmtree(work / "boot", ignore_errors=True)
    offset_bytes = make_image(image, write_files(work / "boot", boot_files), 512, 3576)
    run("mke2fs", "-qF", "-text4", "-Lrootfs", "-d", root, "-E", f"offset={offset_bytes}", image, "3576M")
    return image
