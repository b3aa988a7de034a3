"""Reads what a rubric says about scores: weights, scales, bands, pass marks and totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reviews.formats.rubric.cues import plain
from reviews.formats.rubric.outline import Block

# The lowest and the highest score.
Scale = tuple[float, float]
OUR_SCALE: Scale = (1, 5)

_WEIGHTS = {"high": 3.0, "medium": 2.0, "low": 1.0}
_NUMBER = r"\d{1,9}(?:[.,]\d+)?"
_TO = r"(?: ?[-\u2013\u2014] ?| to )"
_POINTS = r"(?:%|points?|pts?|marks?)"
_RANGE = rf"(?<![\d.])([01]){_TO}(\d{{1,3}})\b"
_BAND = (
    rf"(?:score |level )?(?:[<>≤≥]=? ?|below |under )?{_NUMBER}(?:{_TO}{_NUMBER}|\+"
    rf"|/\d+)?(?: ?{_POINTS})?"
)
QUALITIES = (
    r"excellent|exemplary|outstanding|great|good|strong|proficient|acceptable|adequate|satisfactory"
    r"|fair|developing|weak|poor|unsatisfactory|(?:exceeds|meets|below)(?: expectations)?"
)
_PASS_MARK = (
    r"pass(?:es|ing)? (?:at|mark|score|grade|threshold|requires(?: exactly| at least)?)"
    r"|threshold|min(?:imum|\.)? (?:passing )?score"
    r"|(?:scores?|scored|rated|reach(?:es)?|needs?|be)(?: an?| of)? (?:at least|>=|≥)"
    r"|(?:scores?|needs?)(?: an?| of)?(?= \d\S* or (?:more|higher|above|better))"
    r"|(?:below|under|less than)(?= \d\S*(?: \w+){0,4} (?:fails?|blocks?)\b)"
)
# Words that can stand around a pass mark without making it the mark of something else.
_ABOUT_SCORES = """
    a above accepted all an and any anything applies are axes axis be better block blocks categories
    category change criteria criterion dimension dimensions each every fail fails for hard has have
    higher in is item items it line lines minimum more must need needs of on one or our out pass
    passing per required row rows score scored scores scoring should the these to we
"""


@dataclass(frozen=True)
class Marks:
    """What the file says about how one criterion is scored, in its own words."""

    weight: str = ""
    threshold: str = ""
    scale: Scale | None = None

    def __bool__(self) -> bool:
        return bool(self.weight or self.threshold or self.scale)


@dataclass(frozen=True)
class PassMark:
    """A sentence that may set the lowest score that passes."""

    value: str
    scale: Scale | None
    # The sentence's other words. They name some criteria, or something that is not a score.
    subject: str


def split_marks(text: str) -> tuple[str, Marks]:
    """Return the text without a remark such as "(weight 2, 1-5, pass at 4)", and what that says."""
    remarks = r" ?[(\[]([^()\[\]]+)[)\]]|(?::| [-\u2013\u2014]) ((?:weight:? )?[\d_][^()]{0,20})$"
    for found in re.finditer(remarks, text):
        remark, before = plain(found[1] or found[2]), text[: found.start()]
        # After a sentence, or a colon, a percentage is more likely a limit than a weight.
        is_limit = len(before.split()) > 4 or found[2] or "coverage" in before.lower()
        if re.fullmatch(rf"{_NUMBER} ?%", remark) and is_limit:
            continue
        if (marks := _marks_in(remark, is_after_name=len(before.split()) <= 4)) and before.strip(
            "*"
        ):
            return before + text[found.end() :], marks
    return text, Marks()


def _marks_in(remark: str, is_after_name: bool) -> Marks:
    """Return what a remark says, if all of it is about scoring."""
    given_weight, given_threshold, scale = "", "", None
    for clause in re.split(r"[,;] ", remark):
        if found := re.fullmatch(
            rf"weight\W*(\S+)|(\S+) weight|(?:max )?({_NUMBER}) ?{_POINTS}", clause
        ):
            given_weight = found[1] or found[2] or found[3]
        elif found := re.fullmatch(
            rf"(?:pass(?:es)? at|pass mark|min score)\W*({_NUMBER})", clause
        ):
            given_threshold = found[1]
        elif found := re.fullmatch(rf"(?:threshold|min|minimum)\W*({_NUMBER})", clause):
            if not (given_weight or scale):
                return Marks()
            given_threshold = found[1]
        elif re.fullmatch(rf"(?:scor\w+:? )?{_RANGE}(?: ?{_POINTS})?|_* ?/ ?\d+", clause):
            scale = scale_in(clause)
        else:
            return Marks()
    is_bare_range = not (given_weight or given_threshold or "scor" in remark)
    return (
        Marks()
        if is_bare_range and not is_after_name
        else Marks(given_weight, given_threshold, scale)
    )


def scale_in(text: str) -> Scale | None:
    if (found := re.search(_RANGE, text)) and int(found[2]) > int(found[1]):
        return int(found[1]), int(found[2])
    if (found := re.search(r"(?:/ ?|out of )([1-9]\d{0,2})\b", text)) is None:
        return None
    return OUR_SCALE if found[1] == "5" else (0, int(found[1]))


def scale_stated_in(sentence: str) -> Scale | None:
    """Return the scale of a sentence such as "Score each from 1 to 10"."""
    found = re.search(
        rf"\b(?:score[ds]?|rated?|graded?|scale)\b[^.]{{0,40}}?{_RANGE}", plain(sentence)
    )
    return scale_in(found[0]) if found else None


def is_band(name: str) -> bool:
    """Return whether a cell names a score or a range of scores, such as "9-10" or "Poor"."""
    return bool(re.fullmatch(rf"{_BAND}(?: ?[-(:\u2013\u2014] ?\D+)?|{QUALITIES}", plain(name)))


def explains_band(text: str) -> bool:
    """Return whether a list item says what a score means, as "2: met in full" does."""
    name = rf"(?:{_BAND}(?: \([^()]*\))?|(?:{QUALITIES})(?: \({_BAND}\))?)"
    return bool(re.match(rf"{name} ?(?:[:=→]|[-\u2013\u2014](?!\d)| means )", plain(text)))


def scale_of(bands: Sequence[str]) -> Scale | None:
    """Return the scale that these bands span, if they begin with numbers."""
    names = (re.match(_BAND, plain(band)) for band in bands)
    numbers = {number(each) for name in names if name for each in re.findall(_NUMBER, name[0])}
    if len(numbers) < 2:
        return None
    is_ours = min(numbers) >= 1 and max(numbers) <= 5 and numbers not in ({1, 2, 3}, {1, 2, 3, 4})
    return OUR_SCALE if is_ours else (min(*numbers, 1), max(numbers))


def is_total(text: str) -> bool:
    """Return whether the text is about the sum or the average of the scores."""
    words = plain(text)
    total = r"(?:grand |sub-?|weighted )?(?:total|overall|average|sum|final score)"
    named = rf"(?:the |an? )?{total}(?: (?:score|points|rating|grade|possible))*"
    return bool(
        re.fullmatch(rf"{named}(?:\W[\W\d_]*(?:{_POINTS})?\)?)?", words)
        or re.match(
            rf"{named} (?:must|should|is|of|needs|has to|>=|≥)\D*\d[\d.,/ ]*(?:$|{_POINTS}|or "
            r"|to |out )",
            words,
        )
        or re.search(r"\b(?:total|overall|average|weighted|mean) (?:score|rating)\b.*\d", words)
        or re.match(
            r"(?:the )?pass\w*(?: (?:at|mark|score|grade|threshold|is"
            rf"|of))*\W*{_NUMBER} ?{_POINTS}",
            words,
        )
    )


def pass_mark_in(sentence: str) -> PassMark | None:
    words = plain(sentence)
    found = re.search(rf"\b(?:{_PASS_MARK})(?: of| is)?\W*({_NUMBER})", words)
    if found is None:
        return None
    others = re.findall(r"[^\W\d_]+", f"{words[: found.start()]} {words[found.end() :]}")
    subject = " ".join(word for word in others if word not in _ABOUT_SCORES.split())
    return PassMark(found[1], scale_in(words[found.end() :]), subject)


def subject_for(name: str) -> str:
    """Return the `subject` of a pass mark that is about the criterion with this name."""
    words = re.findall(r"[^\W\d_]+", plain(name))
    return " ".join(word for word in words if word not in _ABOUT_SCORES.split())


def weight(text: str, name: str, place: Block) -> float:
    words = plain(text)
    found = re.fullmatch(rf"[x\u00d7]?(?:0{_TO})?({_NUMBER}) ?(?:{_POINTS}|[x\u00d7])?", words)
    if found and number(found[1]):
        return number(found[1])
    if words not in _WEIGHTS:
        raise place.problem(
            f"The weight of “{name}” is “{text}”. Use high, medium, low or a number above 0."
        )
    return _WEIGHTS[words]


def threshold(text: str, name: str, place: Block, scale: Scale = OUR_SCALE) -> float:
    """Return a pass mark on the judge's scale, given one on the file's."""
    found = re.fullmatch(rf"(?:>=|≥)? ?({_NUMBER})(\+| ?/ ?\d+)?", plain(text))
    low, high = scale_in(found[2] or "") or scale if found else scale
    if found is None:
        raise place.problem(
            f"The threshold of “{name}” is “{text}”. Use a number from {low:g} to {high:g}."
        )
    if not low <= (mark := number(found[1])) <= high:
        raise place.problem(f"It passes at {text}, but scores go from {low:g} to {high:g}.")
    return mark if (low, high) == OUR_SCALE else round(1 + 4 * (mark - low) / (high - low), 2)


def number(text: str) -> float:
    return float(text.replace(",", "."))
