"""What the page shows for each view: which of its words, and which buttons. Words are named by their keys."""

from typing import NamedTuple

from edgevoice.listen.events import Touch, View
from edgevoice.listen.settings import Config
from edgevoice.listen.visit import FULL_VOWEL_S
from edgevoice.listen.words import SENTENCES
from edgevoice.wording import cause_of

SHORTEST_VOWEL_S = 0.3
FAINT_LEVEL = 0.25


class Screen(NamedTuple):
    """A screen reader announces the heading and the texts, and the microphone may hear it do so.

    So whatever changes while somebody speaks, or because of a stray sound, is an aside.
    """

    state: str  # chooses the emblem, the colours and the layout
    heading: str
    texts: tuple[str, ...] = ()
    buttons: tuple[tuple[Touch, str], ...] = ()
    default: Touch | None = None  # what Enter and Space do
    aside: str | None = None
    sentence: str | None = None
    ticket: str | None = None  # the label over the code
    has_meters: bool = False
    notices: tuple[str, ...] = ("page.not_a_diagnosis",)


def screen_for(view: View, config: Config) -> Screen:
    match view.phase:
        case "idle":
            return _idle(view, config)
        case "number":
            text = "number.wrong" if view.advice else "number.text"
            return Screen("number", "number.heading", (text,), (("skip", "number.none"),))
        case "question":
            answers: tuple[tuple[Touch, str], ...] = (("yes", "question.yes"), ("no", "question.no"))
            return Screen("question", "question.heading", ("question.text",), (*answers, _STOP))
        case "listening":
            return _listening(view)
        case "choice":
            choices: tuple[tuple[Touch, str], ...] = (("again", "choice.again"), ("skip", "choice.skip"))
            aside = view.advice and _advice(view.advice)
            return Screen("choice", "choice.heading", ("choice.text",), choices, "again", aside)
        case "reading":
            aside = "advice.muted" if view.advice else "reading.place"
            sentence = SENTENCES[view.sentence]
            return Screen(
                "reading", "reading.heading", (), (("skip", "reading.skip"),), "skip", aside, sentence
            )
        case "result":
            return _result(view)
        case "away":
            return Screen("away", "away.heading", ("away.text",))


_STOP: tuple[Touch, str] = ("finish", "listening.stop")
_DONE: tuple[Touch, str] = ("clear", "result.done")


def _idle(view: View, config: Config) -> Screen:
    by_voice = config.visit.start_by_voice
    text = "idle.text_by_voice" if by_voice else "idle.text"
    notices = {
        "page.not_a_diagnosis": True,
        "page.adults": True,
        "page.stored": True,
        "page.stored_answer": config.visit.question,
        "page.stored_number": config.visit.participant,
        "page.stored_days": config.results.keep_days,
        "page.sent": config.mqtt.host,
        "page.audio_kept" if config.recordings.keep_days else "page.audio_not_kept": True,
    }
    return Screen(
        "idle",
        "idle.heading",
        ("idle.text_interrupted" if view.advice else text,),
        (("start", "idle.start"),),
        "start",
        aside="page.urgent",
        has_meters=by_voice,
        notices=tuple(key for key, holds in notices.items() if holds),
    )


def _listening(view: View) -> Screen:
    heading, text = "listening.heading", "listening.text"
    if view.advice:
        heading, text = heading if view.advice == "muted" else "listening.heading_retry", _advice(view.advice)
    elif view.takes:
        heading, text = "listening.heading_again", "listening.text_again"
    aside = view.hint and _advice(view.hint)
    if view.sounding_s >= FULL_VOWEL_S:
        aside = "listening.enough"
    elif view.sounding_s >= SHORTEST_VOWEL_S:
        aside = "listening.closer" if view.level < FAINT_LEVEL else "listening.keep_going"
    return Screen("listening", heading, (text,), (_STOP,), "finish", aside, has_meters=True)


def _advice(reason: str) -> str:
    return "advice.other" if reason in ("non_finite", "lossy_coding") else f"advice.{reason}"


def _result(view: View) -> Screen:
    state = view.outcome or "discreet"
    texts = [f"{state}.text" if view.outcome or view.code else "discreet.text_not_saved"]
    if state == "unusable":
        texts.insert(0, f"cause.{cause_of(view.advice)}")
    elif view.is_unsure and state == "normal":  # being unsure never softens a referral
        texts.append("result.unsure")
    return Screen(
        state,
        f"{state}.heading",
        tuple(texts),
        (("start", "unusable.again"), _DONE) if state == "unusable" else (_DONE,),
        "clear",
        aside=None if state == "unusable" else "result.clear",
        ticket="result.code" if view.code else None if state == "unusable" else "result.not_saved",
        notices=("page.not_a_diagnosis", "page.urgent"),
    )
