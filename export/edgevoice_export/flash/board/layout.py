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
MODELS = "models"
READING_MODEL = f"{MODELS}/reading.evm"
PASSWORD_NAME = "mqtt-password"  # in no list of checksums, which would betray it after it has gone

HOME = "opt/edgevoice"
UNITS = "etc/systemd/system"
COMMAND = "usr/local/bin/edgevoice"
SETTINGS_LINK = "etc/edgevoice"
STATE = "var/lib/edgevoice"

SUITE = "trixie"
SOUND_PACKAGES = ("libportaudio2", "alsa-utils")  # the kiosk sets its microphone's gain with amixer
BROWSER_PACKAGES = ("cage", "chromium")


def enabling_link(unit: str) -> str:
    return f"{UNITS}/multi-user.target.wants/{unit}"
