"""The kiosk: a listener that is a pure state machine, and thin adapters around it."""
