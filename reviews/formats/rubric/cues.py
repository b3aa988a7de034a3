"""Tells from its English words what a heading or an introduction says of the items beneath it."""

import re
from enum import Enum, auto


class Cue(Enum):
    NONE = auto()
    REQUIRED = auto()  # "Must have"
    OPTIONAL = auto()  # "Nice to have"
    CONDITION = auto()  # "If the change has a migration", "Every endpoint must"
    REJECT_IF = auto()  # "Reject if", "The change must not"
    FORBIDDEN = auto()  # "Red flags"
    UNCLEAR = auto()  # "Blockers", whose items may be rules or faults
    GUIDANCE = auto()  # "How to use this", "Out of scope"
    LEGEND = auto()  # "Scoring guide"
    FORM = auto()  # "Sign-off"


_REJECT = (
    r"(?:reject\w*|fail\w*|block\w*|refuse\w*|declin\w+|den(?:y|ied)|disqualif\w+|veto\w*"
    r"|request(?:ing)? changes|sen[dt] (?:it )?back|not (?:done|ready|acceptable)"
    r"|(?:not|never|don't|cannot|can't) (?:be )?(?:merge|approve|accept|pass|ship)\w*)"
)
_THESE = r"(?:(?:any|one|one or more|either) of )?(?:these|the following|the below|this)"
_NEVER = r"(?:(?:must|should|shall|may|can|do|does|will) ?not|never|\w+n't|avoid|nothing may)"
_OPTIONAL = (
    r"nice[- ]to[- ]haves?|would be nice|optional(?:ly)?|non[- ]?blocking|advisory|desirable"
    r"|not (?:blocking|required|mandatory)|preferred|ideally|informational|stretch(?: goals?)?"
    r"|(?:(?:does|do|will) not|doesn't|don't|won't|never) blocks?(?: (?:the |a )?merg\w+)?"
    r"|bonus(?: points)?|extra credit|nit(?:pick)?s?|suggest(?:ions?|ed)|recommend(?:ed|ations?)"
    r"|(?:could|should|good to)[- ](?:have|fix)|(?:warning|warn|note)s? only|only notes"
)
_REQUIRED = r"must(?:[- ]haves?| pass| hold)?|musts|required|mandatory|essential|non-negotiables?"
_SUBJECT = r"(?:it|there|(?:the|a|any) (?:change|pr|code|diff|patch))(?: (?:is|are|has|contains))?"
_FORBIDDEN = (
    r"forbidden|prohibit\w+|banned|disallowed|not (?:allowed|permitted|acceptable)|unacceptable"
    r"|red flags?|anti-?patterns?|deal[- ]?breakers?|show-?stoppers?|don'?ts|no-?gos?"
    r"|must[- ]nots?|disqualif\w+|rejections?|fail(?:ure)? (?:conditions|criteria)"
    r"|(?:auto\w*|instant|immediate|hard)[- ](?:fail|reject)\w*"
)
# The first pattern that is found in a label decides.
_PATTERNS = (
    # "Dos and don'ts", "Required and optional"
    (Cue.UNCLEAR, rf"\bdo'?s?\b.*\bdon'?ts\b|\b(?:{_REQUIRED}) (?:and|or|vs|&) (?:{_OPTIONAL})"),
    # "Do not flag", "Never block on"
    (Cue.GUIDANCE, rf"\b(?:{_NEVER}|not to) (?:flag|report|review|penali[sz]e|reject)\b(?: \w+)?$"),
    (Cue.GUIDANCE, rf"\b(?:{_NEVER}|not to) (?:block|fail|comment) (?:on|for|if|when)$"),
    # Two negations make a requirement: "Reject unless", "Fail if any of these is missing"
    (Cue.REQUIRED, rf"\b{_REJECT}\b.*\b(?:unless|until|without)\b"),
    (
        Cue.REQUIRED,
        rf"\b{_REJECT}\b.*\b(?:any|one|these)\b.*\b(?:missing|unmet|false|fails?|not \w+)$",
    ),
    (Cue.REQUIRED, rf"\b{_NEVER} (?:forget|skip)(?: to| {_THESE})?$|\bfailing {_THESE}"),
    (Cue.REQUIRED, r"\b(?:not|never) optional\b"),
    # "Reject if", "Block on any of these", "The change must not"
    (Cue.REJECT_IF, rf"\b{_REJECT}\b.*\b(?:if|when|whenever|where|for|on|that)(?: {_SUBJECT})?$"),
    (Cue.REJECT_IF, rf"\b{_REJECT}\b.*\b(?:if|when|for|on|with) {_THESE}\b"),
    (
        Cue.REJECT_IF,
        rf"\b{_NEVER}(?: ever)?(?: (?:do|be|have|contain|include|add|use|introduce|happen|allow))?"
        rf"(?: {_THESE})?$|\b(?:be|has|have|contains?) no$",
    ),
    (Cue.REQUIRED, r"\b(?:make sure|ensure|verify|confirm)(?: that)?$"),
    # "Nice to have", "These do not block"
    (
        Cue.OPTIONAL,
        rf"\b(?:{_OPTIONAL}|^minor)(?: (?:items|criteria|checks|points|extras|improvements|polish"
        r"|issues|goals|requirements|rules|practices|enhancements|feedback|but not \w+))?$",
    ),
    (Cue.OPTIONAL, rf"\b{_THESE}\b.*\b(?:{_OPTIONAL})\b"),
    # "Red flags", "Any of these fails the review"
    (
        Cue.FORBIDDEN,
        rf"^(?:\S+ ){{0,3}}(?:{_FORBIDDEN})(?: \S+){{0,2}}$|\breject(?:ed)?$|\bnone of\b",
    ),
    (Cue.FORBIDDEN, rf"\b{_THESE}\b.*\b(?:{_REJECT}|{_FORBIDDEN})\b"),
    (Cue.LEGEND, r"^(?:\w+ )?(?:legend|scale|bands)$|^severit(?:y|ies)$"),
    (
        Cue.LEGEND,
        r"^(?:scoring|score|rating|grading|severity) "
        r"(?:guide\w*|key|levels?|meanings?|definitions?|interpretation|ranges?)$",
    ),
    (
        Cue.FORM,
        r"^(?:required )?follow[- ]?ups?$|\bsign[- ]?off$|\bfills? (?:(?:this|it) )?(?:in|out)$"
        r"|^(?:\w+ )?(?:output|report|response|result|review|feedback) (?:template|block)$"
        r"|^(?:\w+ )?(?:output|report) (?:format|sections)$|^(?:table of )?contents$"
        r"|^(?:references|see also|response format)$"
        r"|^(?:revision|version|evaluation|review) (?:history|log)$|^next steps$|^template$",
    ),
    (
        Cue.GUIDANCE,
        r"^(?:(?:final|overall|review) )?(?:verdicts?|decision|outcome|conclusion|recommendation)"
        r"(?: rules| options)?$|^(?:how (?:to|we|it|this)|why|who|when to|about|notes? on)\b"
        r"|^(?:overview|introduction|purpose|background|context|summary|instructions|notes?|usage"
        r"|examples?|for example|glossary|out of scope|non-goals|exceptions|exemptions|allowed"
        r"|ignore|tips|faq|workflow|(?:review )?process)$"
        r"|^(?:scoring|grading|reviewer|evaluator) (?:principles|guid\w+|notes|instructions)$",
    ),
    (Cue.CONDITION, r"^(?:only )?(?:if|when|whenever|unless|for)\b|\w (?:must|should|shall)$"),
    (Cue.REQUIRED, rf"^(?:{_REQUIRED})\b(?: \S+){{0,3}}$|^(?:accept|approve|pass|merge).* if$"),
    # Any other label that speaks of faults, or is negative, is never passed over.
    (
        Cue.UNCLEAR,
        r"^(?:\S+ ){0,2}(?:issues|problems|violations|mistakes|pitfalls|smells|penalties"
        r"|deductions|warnings|failures|bad)$|^(?:watch|look) (?:out )?for$|^flag\b",
    ),
    (Cue.UNCLEAR, rf"\b(?:reject\w*|fails?|block(?:ers?|ing|ed|s)?|(?<!, )not|{_NEVER})\b"),
)
_OPTIONAL_MARK = re.compile(
    rf" ?[(\[](?:{_OPTIONAL})(?:[,;] (?:{_OPTIONAL}))?[)\]]|^\W*(?:{_OPTIONAL})"
    r"(?:\**[:,]\**| [-\u2013\u2014]) "
    rf"|(?:[,;.]| [-\u2013\u2014]) (?:but )?(?:this is )?(?:{_OPTIONAL})\.?$",
    re.IGNORECASE,
)
_OUTCOME = (
    r"(?:accept|approv|reject|block|revis|rework|pass|fail|conditional|merg|ship|hold)(?:e|ed|ing)?"
    r"(?: with \w+(?: \w+)?| pass)?|request changes|changes requested|needs? \w+|comment|lgtm"
    r"|yes|no|n/a|critical|major|minor|high|medium|low|blocker|nit|p\d|[a-f][+-]?"
)


def plain(text: str) -> str:
    """Return the text in lower case, without emphasis, curly quotes or a closing stop."""
    text = re.sub(r"[*`]|\b_|_\b", "", text[:2000]).replace("\u2019", "'")
    return text.lower().strip().rstrip(".!:… ")


def label_of(text: str) -> str:
    """Return a heading without its number, emphasis, leading signs and closing colon."""
    text = re.sub(r"^[^\w`~(\"“]+", "", text.replace("**", ""))
    return re.sub(r"^(?:\d+(?:\.\d+)*[.):]|\d+(?:\.\d+)+|[A-Z][.)]) ", "", text).rstrip(":.… ")


def cue_of(label: str) -> Cue:
    """Return what a label says. A remark in brackets counts only if the rest says nothing."""
    words = plain(label)[-300:]
    outside = re.sub(r"\W+$", "", re.sub(r" ?\([^()]*\)", "", words))
    said = (_cue_in(remark) for remark in re.findall(r"\(([^()]*)\)", words))
    # A remark such as "(blocking)" says how much the items count, and not what they are.
    clear = (cue for cue in (_cue_in(outside), *said) if cue not in (Cue.NONE, Cue.UNCLEAR))
    return next(clear, _cue_in(outside))


def _cue_in(text: str) -> Cue:
    return next((cue for cue, pattern in _PATTERNS if re.search(pattern, text)), Cue.NONE)


def introduction_in(paragraph: str) -> str:
    """Return the words with which a paragraph introduces the list after it, if it does."""
    last = sentences_of(paragraph)[-1]
    is_label = len(last.split()) <= 10 and not last.endswith(".")
    points_on = re.search(r"\b(these|following|below)\b", last, re.IGNORECASE)
    return label_of(last) if last.rstrip("*_").endswith(":") or is_label or points_on else ""


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=[.!?]) (?=[A-Z*])", text)


def without_optional_mark(text: str) -> tuple[str, bool]:
    """Return the text without a mark such as "(optional)", and whether it had one."""
    rest = _OPTIONAL_MARK.sub("", text).strip()
    return (rest, True) if rest and rest != text.strip() else (text, False)


def is_optional(word: str) -> bool:
    """Return whether a cell of a column such as "Level" says that its row does not block."""
    return bool(re.fullmatch(rf"{_OPTIONAL}|should|could|may|nice|minor|warn(?:ing)?|info", word))


def asks_for_something(label: str) -> bool:
    wishes = r"\b(?:have|haves|bonus|stretch|recommend\w+|suggest\w+|optional|must$|should$)"
    return bool(re.search(wishes, plain(label)))


def is_negative(text: str) -> bool:
    return bool(re.search(rf"\b(?:no|not|none|nothing|without|free of|{_NEVER})\b", plain(text)))


def forbids_by_itself(text: str) -> bool:
    return bool(re.search(r"^(?:never|do not|don't|avoid)\b|\b(?:must|should) not\b", plain(text)))


def is_statement(label: str) -> bool:
    """Return whether a heading is a rule in itself, and not only the name of a topic."""
    verbs = r"\w (?:is|are|has|have|must|should|pass|passes|works?|succeeds?)\b"
    return bool(re.search(rf"^(?:no|never|every|do not|don't) |{verbs}", plain(label)))


def names_faults(text: str) -> bool:
    """Return whether an item only names faults to look for, as "Memory leaks" does."""
    faults = (
        r"\b(?:vulnerabilit(?:y|ies)|flaws|injection|attacks|leaks|bugs|risks|violations|issues"
        r"|bottlenecks|duplication|race conditions|dead code|logic errors|in code)(?:$|,| \()"
        r"|^(?:insecure|unsafe|unhandled|unused|missing|hard-?coded) \S+(?: \S+)?$"
    )
    words = plain(text)
    is_brief = all(len(phrase.split()) <= 5 for phrase in re.split("[,:]", words))
    return (
        is_brief
        and bool(re.search(faults, words))
        and not (is_statement(text) or is_negative(text))
    )


def is_collective(label: str) -> bool:
    """Return whether a heading names the criteria as a whole, as "Dimensions" does."""
    names = r"rubric|checklist|criteria|dimensions|categories|scor(?:es?|ing|ecard)|grading|rules"
    return bool(re.search(rf"\b(?:{names}|definition of done|thresholds?)\b", plain(label)))


def is_outcome(text: str) -> bool:
    """Return whether the text names a verdict, a grade or a severity, and at most explains it."""
    name = re.split(r" ?[:=(\u2013\u2014→]| - ", plain(label_of(text)))[0]
    return bool(re.fullmatch(_OUTCOME, name))


def is_blank(text: str) -> bool:
    """Return whether the text is a gap for a reviewer to fill in."""
    gap = r"(?:_{3,}|\.{3}|…|<[^\W\d][^<>]*>|\[[^\[\]]*\]|\{\{[^{}]*\}\}|\(none\)|TBD)"
    words = text.replace("*", "").strip()
    return bool(
        re.fullmatch(
            rf"(?:(?:[^: ]+ ){{0,3}}[^: ]+: ?)?{gap}?(?: ?/ ?\d+)?|[^:]{{1,40}} _{{3,}}", words
        )
    )


def is_english(text: str) -> bool:
    words = re.findall(r"[^\W\d_]+", text.lower())
    common = "the is are and of to with must should for if not all every pass have has any or it"
    return len(words) < 12 or sum(map(common.split().count, words)) >= len(words) / 30
