"""Sends results and the kiosk's health to an MQTT broker.

The store is the queue: a result leaves it only once the broker has accepted it. So it may arrive twice, and
carries its id, but neither a broker that is away nor a power cut loses it.
"""

import json
import os
import re
import ssl
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edgevoice.errors import EdgevoiceError
from edgevoice.listen.events import Notice, ResultGiven
from edgevoice.listen.outputs import Output, Wiring
from edgevoice.listen.settings import MqttSettings
from edgevoice.results.database import StoreError

CREDENTIAL_NAME = "mqtt-password"
BATCH_RESULTS = 20  # as many as a broker takes at once by default
KEEPALIVE_S, ANSWER_S, POLL_S = 60, 20.0, 0.25
LOOK_AGAIN_S = 30.0  # for a result that the store could take only later
FIRST_RETRY_S, LAST_RETRY_S = 1.0, 60.0


class BrokerError(EdgevoiceError):
    """The broker cannot be reached, or refuses something."""


class Connection:
    """One connection, served on the caller's thread. After any error, make another."""

    def __init__(self, settings: MqttSettings, tls: ssl.SSLContext | None, kiosk: str) -> None:
        self._topic = f"{settings.topic}/{kiosk}"
        self._offline = {"online": False, "kiosk": kiosk}
        self._answers: dict[int, ReasonCode] = {}  # by message id; 0 is the connection's own
        self._client = client = Client(CallbackAPIVersion.VERSION2, f"edgevoice-{kiosk}", protocol=MQTTv5)
        client.on_connect = lambda _client, _data, _flags, reason, _more: self._answers.update({0: reason})
        client.on_publish = lambda _client, _data, number, reason, _more: self._answers.update(
            {number: reason}
        )
        client.will_set(f"{self._topic}/health", json.dumps(self._offline), qos=1, retain=True)
        if settings.username is not None:
            client.username_pw_set(settings.username, settings.password)
        if tls:
            client.tls_set_context(tls)
        client.connect(str(settings.host), settings.port or (8883 if tls else 1883), KEEPALIVE_S)
        self._await([0], "the connection")

    def publish(self, kind: str, messages: list[dict[str, Any]]) -> None:
        """Returns once the broker has accepted them all. Health is retained, and results are not."""
        topic, is_retained = f"{self._topic}/{kind}", kind == "health"
        sent = [self._client.publish(topic, json.dumps(each), qos=1, retain=is_retained) for each in messages]
        self._await([each.mid for each in sent], topic)

    def serve(self) -> None:
        """Keeps the connection alive. Waits for a moment at most."""
        if self._client.loop(POLL_S) and not self._answers:
            raise BrokerError("it closed the connection")

    def close(self) -> None:
        """A broker sends the last will only when a connection breaks."""
        self.publish("health", [self._offline])
        self._client.disconnect()

    def _await(self, numbers: list[int], what: str) -> None:
        deadline = time.monotonic() + ANSWER_S
        while numbers:
            self.serve()
            answered, self._answers = self._answers, {}
            if refusal := next((reason for reason in answered.values() if reason.is_failure), None):
                raise BrokerError(f"it refused {what} ({refusal})")
            numbers = [number for number in numbers if number not in answered]
            if numbers and time.monotonic() > deadline:
                raise BrokerError("it does not answer")


class Mqtt(Output):
    part = "mqtt"
    notices = (ResultGiven,)
    patience_s = 4.0

    def __init__(self, wiring: Wiring) -> None:
        self._settings, self._tls = _checked(wiring.config.mqtt), _tls_context(wiring.config.mqtt)
        self._health, self._outputs = wiring.health, wiring.outputs
        self._has_news, self._is_closing = threading.Event(), threading.Event()
        self._retry_s = FIRST_RETRY_S
        self._sender = threading.Thread(target=self._keep_sending, name="broker", daemon=True)
        self._sender.start()

    def handle(self, notice: Notice) -> None:
        self._has_news.set()

    def close(self) -> None:
        self._is_closing.set()
        self._sender.join()

    def _keep_sending(self) -> None:
        while True:
            is_last_try = self._is_closing.is_set()
            try:
                with suppress(StoreError):  # the archive reports that, or has yet to make the store
                    if kiosk := self._health.store.identity():
                        self._send_until_closing(Connection(self._settings, self._tls, kiosk))
                        return
            except (OSError, ValueError) as error:
                cause = str(getattr(error, "strerror", None) or error).rstrip(".")
                message = (
                    f"The broker {self._settings.host} cannot be used: {cause}. Results wait in the store."
                )
                self._outputs.fault(self.part, message)
            if is_last_try:
                return
            self._is_closing.wait(self._retry_s)
            self._retry_s = min(2 * self._retry_s, LAST_RETRY_S)

    def _send_until_closing(self, connection: Connection) -> None:
        look_at, changes_sent = 0.0, -1
        while True:
            is_last_round = self._is_closing.is_set()
            if changes_sent != self._health.changes:
                changes_sent = self._health.changes
                connection.publish("health", [{"online": True, **self._health.summary()}])
            if is_last_round or self._has_news.is_set() or time.monotonic() > look_at:
                self._has_news.clear()
                self._send_unsent(connection)
                look_at, self._retry_s = time.monotonic() + LOOK_AGAIN_S, FIRST_RETRY_S
                self._outputs.fault(self.part, None)
            if is_last_round:
                return connection.close()
            connection.serve()

    def _send_unsent(self, connection: Connection) -> None:
        store = self._health.store
        while batch := store.unsent(BATCH_RESULTS):
            messages = [{"id": result_id, **record._asdict()} for result_id, record in batch]
            if not self._settings.participants:
                for message in messages:
                    del message["participant"]
            connection.publish("result", messages)
            store.mark_sent(result_id for result_id, _ in batch)


def _checked(settings: MqttSettings) -> MqttSettings:
    """With the password that systemd holds, if it does."""
    if re.search(r"[+#]|^\$", settings.topic):
        raise EdgevoiceError("mqtt.topic may hold neither + nor #, and may not start with $.")
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    if folder and Path(folder, CREDENTIAL_NAME).exists():
        settings = settings._replace(password=Path(folder, CREDENTIAL_NAME).read_text("utf-8"))
    if settings.password and settings.username is None:
        raise EdgevoiceError("mqtt.password needs mqtt.username.")
    return settings._replace(topic=settings.topic.rstrip("/"))


def _tls_context(settings: MqttSettings) -> ssl.SSLContext | None:
    try:
        return ssl.create_default_context(cafile=settings.ca_file) if settings.tls else None
    except OSError as error:
        cause = "it holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
        raise EdgevoiceError(f"mqtt.ca_file {settings.ca_file}: {cause}.") from None
