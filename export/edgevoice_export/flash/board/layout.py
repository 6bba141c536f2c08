"""Where things are on the card and on the board. Paths are relative to the board's root."""

BOOT = "boot/firmware"
BUNDLE_NAME = "edgevoice"
BUNDLE_ON_CARD = f"{BOOT}/{BUNDLE_NAME}"
LOG_NAME = "edgevoice-install.log"

# In a bundle.
PACKING_LIST_NAME = "bundle.json"
INSTALLER_NAME = "install.pyz"
KIOSK_UNIT = "edgevoice.service"
SOFTWARE, WHEELS, DEBS, SETTINGS = "software", "wheels", "debs", "settings"
CONFIG_NAME = "config.toml"

HOME = "opt/edgevoice"
UNITS = "etc/systemd/system"
COMMAND = "usr/local/bin/edgevoice"
SETTINGS_LINK = "etc/edgevoice"
STATE = "var/lib/edgevoice"

SOUND_PACKAGES = ("libportaudio2",)
BROWSER_PACKAGES = ("cage", "chromium")


def enabling_link(unit: str) -> str:
    return f"{UNITS}/multi-user.target.wants/{unit}"
