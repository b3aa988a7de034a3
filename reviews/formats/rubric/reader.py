"""Decides what each block of a rubric file becomes: a line, words for the judge, or nothing."""

import re
from collections.abc import Sequence
from dataclasses import replace

from reviews.formats.rubric import cues, layout, scores, sentences, settings, tables
from reviews.formats.rubric.account import Account, Legend, Scored, StatedMark, joined
from reviews.formats.rubric.cues import Cue
from reviews.formats.rubric.outline import Block, Shape, outline
from reviews.formats.rubric.parts import Fate, Reading
from reviews.formats.rubric.scope import Scope
from reviews.formats.rubric.scores import Marks
from reviews.text import fenced, listed
from reviews.values import Kind

_MEANINGS = {
    Cue.OPTIONAL: "The lines beneath it only note.",
    Cue.CONDITION: "The lines beneath it begin with it.",
    Cue.REJECT_IF: "The lines beneath it are prohibitions.",
    Cue.FORBIDDEN: "The lines beneath it are prohibitions.",
}
_UNCLEAR = (
    "This does not say whether the items beneath it are required or forbidden, so the judge is "
    "given both together. Check those lines."
)
_FOREIGN = "Only English headings are understood. Check whether this one forbids or only wishes."
_TOTAL = "A total is not carried over: each scored line has to reach its own pass mark."
_FORM = "It belongs to a form, or is about the document."
_BLANK = "A blank to fill in."
_CROSSED = re.compile(r"[❌✗✘🚫⛔]\ufe0f? ?")
_STRUCK = re.compile(r"~~(.+?)~~(?: ?[(:\u2013\u2014-].*|\.)?")


def read_rubric(data: bytes) -> Reading:
    blocks = outline(data)
    reader = _Reader(blocks)
    reader.read(blocks, Scope())
    return reader.account.reading(has_our_title=bool(blocks) and blocks[0].text == "Rubric")


class _Reader:
    def __init__(self, blocks: list[Block]) -> None:
        self.account = Account()
        headings = [block for block in blocks if block.shape is Shape.HEADING]
        self._title = headings[0] if headings and layout.is_title(headings) else None
        everything = Block(Shape.HEADING, 0, "", blocks).descendants()
        prose = (block.text for block in everything if block.shape is not Shape.CODE)
        self._is_english = cues.is_english(" ".join(prose))

    def read(self, blocks: Sequence[Block], scope: Scope) -> None:
        bands = layout.bands_among(blocks)
        outcomes = [b for b in blocks if layout.is_plain_item(b) and cues.is_outcome(b.text)]
        if bands and scope.cue is not Cue.FORM:
            self._legend(bands[0], bands, scope)
            taken = set(bands)
            blocks = [block for block in blocks if block not in taken]
        choices = set(outcomes) if layout.are_choices(outcomes, scope) else set()
        for block in blocks:
            if block in choices:
                self._outcome(block)
            else:
                self._block(block, scope, is_last=block is blocks[-1])

    def _block(self, block: Block, scope: Scope, is_last: bool) -> None:
        if block.shape is Shape.CODE:
            self._code(block, scope)
        elif block.shape is Shape.HIDDEN:
            self.account.add(block, Fate.LEFT_OUT, "A comment, or front matter.")
        elif block.shape is Shape.HEADING:
            self._heading(block, scope)
        elif scope.cue is Cue.FORM:
            self._leave_out(block, _FORM)
        elif block.shape is Shape.ITEM:
            self._item(block, scope, is_last)
        elif block.shape is Shape.TABLE:
            self._table(block, scope)
        elif block.shape is Shape.LEAD:
            self._lead(block, scope)
        else:
            self._prose(block, scope)

    def _heading(self, block: Block, scope: Scope) -> None:
        text, scope = _without_signs(block.text, replace(scope, section=block))
        label, marks = scores.split_marks(cues.label_of(text))
        cue = layout.cue_of_heading(block, label)
        is_named = cue is Cue.NONE and block is not self._title and not cues.is_collective(label)
        is_scored = bool(marks or layout.own_bands(block)) and not layout.has_own_criteria(block)
        if block is self._title and scope.under(cue, label).is_aside:
            cue = Cue.NONE
        if scores.is_total(label) or scores.pass_mark_in(label):
            self._prose(block, scope)
            self.read(block.children, replace(scope, cue=Cue.LEGEND))
        elif is_named and is_scored and scope.cue not in (Cue.GUIDANCE, Cue.FORM):
            self._criterion(block, label, scope, block.children, marks)
        elif is_named and not scope.is_aside and not layout.has_structure(block):
            self._criterion(block, label, scope, block.children)
        elif is_named and not scope.is_aside and cues.is_statement(label):
            self._criterion(block, label, scope)
            self.read(block.children, scope.opened_by(label) if cues.is_negative(label) else scope)
        else:
            inner = self._introduce(block, label, cue, scope, marks)
            wants_lines = cue in (Cue.REQUIRED, *_MEANINGS) and not layout.has_structure(block)
            for child in block.children if wants_lines else ():
                child.shape = Shape.ITEM if child.shape is Shape.PARAGRAPH else child.shape
            self.read(block.children, inner)

    def _introduce(
        self, block: Block, label: str, cue: Cue, scope: Scope, marks: Marks | None = None
    ) -> Scope:
        """Account for words that only lead to other blocks, and return the scope of those."""
        inner = scope.under(cue, label)
        if inner.cue is Cue.FORM or (inner.cue is Cue.GUIDANCE and layout.has_only_boxes(block)):
            self.account.add(block, Fate.LEFT_OUT, _FORM)
        elif inner.cue is Cue.GUIDANCE:
            self.account.add(block, Fate.INSTRUCTIONS, "What stands beneath it is not a criterion.")
        elif cue is Cue.NONE and not self._is_english and block is not self._title:
            self.account.add(block, Fate.CONTEXT, _MEANINGS[Cue.CONDITION], _FOREIGN)
            inner = inner.opened_by(label)
        else:
            part = self.account.add(block, Fate.CONTEXT, _MEANINGS.get(cue, "A heading."))
            if cue is Cue.UNCLEAR and inner.cue is Cue.UNCLEAR:
                part.warning = _UNCLEAR
            elif marks and marks.weight and block is not self._title:
                part.warning = "The weight of a whole section is not carried over."
        return replace(inner, scale=marks.scale) if marks and marks.scale else inner

    def _lead(self, block: Block, scope: Scope) -> None:
        text, scope = _without_signs(block.text, scope)
        label = cues.introduction_in(text)
        cue, (first, *others) = cues.cue_of(label), block.children
        is_for_command = first.shape is Shape.CODE and not others and sentences.command_in(first)
        if is_for_command and not scope.is_aside and sentences.asks_only_for_success(label):
            self._criterion(block, label, scope, block.children)
            return
        if cue is Cue.NONE and text.endswith(":") and cues.is_negative(label):
            cue = Cue.UNCLEAR
        is_whole = label and len(cues.sentences_of(text)) == 1
        if is_whole and (cue is not Cue.NONE or not self._is_english):
            inner = self._introduce(block, label, cue, scope)
        else:
            self._prose(block, scope)
            inner = scope.under(cue, label)
            if cue is Cue.UNCLEAR:
                self.account.add(block, Fate.CONTEXT, warning=_UNCLEAR, text=label)
        self.read(block.children, replace(inner, scale=scores.scale_stated_in(text) or inner.scale))

    def _item(self, block: Block, scope: Scope, is_last: bool) -> None:
        given = settings.settings_of(block)
        if settings.is_exported(given):
            self.account.exported_lines += 1
            line = settings.with_settings(sentences.judged_line(block.text), given, block)
            self.account.add_line(block, line)
            self.read([child for child in block.children if child.shape is not Shape.ITEM], scope)
            return
        text, scope = _without_signs(block.text, scope)
        name, marks = scores.split_marks(text)
        mark = scores.pass_mark_in(text)
        if given:
            line, warning = scope.line_for(text)
            part = self.account.add_line(block, settings.with_settings(line, given, block), warning)
            if part.line and part.line.kind is Kind.SCORED and "passes at" not in given:
                self.account.scored.append(Scored(part, block, scope.section, text, Marks(), False))
            self.read([child for child in block.children if child.shape is not Shape.ITEM], scope)
        elif not text or scores.is_total(text) or (mark and not mark.subject):
            self._prose(block, scope)
            self.read(block.children, scope)
        elif (marks or layout.own_bands(block)) and scope.cue is not Cue.GUIDANCE:
            self._criterion(block, name, scope, block.children, marks)
        elif any(child.shape is Shape.ITEM for child in block.children):
            self._parent_item(block, text, scope)
        elif cues.is_blank(text) and not block.children:
            if cues.cue_of(cues.label_of(text)) in _MEANINGS and not is_last:
                raise block.problem(f"Nothing stands beneath “{text}”. Indent its items under it.")
            self._leave_out(block, _BLANK)
        elif scope.is_aside:
            self._prose(block, scope)
            self.read(block.children, scope)
        else:
            self._criterion(block, text, scope, block.children)

    def _parent_item(self, block: Block, text: str, scope: Scope) -> None:
        """Read an item that has a list beneath it, whose entries are its details or more lines."""
        label = cues.label_of(text)
        cue = cues.cue_of(label)
        is_label = text.rstrip("*").endswith(":") or bool(re.fullmatch(r"\*\*[^*]+\*\*", text))
        is_rule = cues.is_statement(label) or (cue is Cue.UNCLEAR and len(label.split()) > 2)
        is_cue = cue is not Cue.NONE and (is_label or not is_rule or cue in _MEANINGS)
        has_details = (
            any(map(layout.is_detail, block.children)) or scope.forbids or cues.is_negative(text)
        )
        if is_cue:
            self.read(block.children, self._introduce(block, label, cue, scope))
        elif scope.is_aside:
            self._prose(block, scope)
            self.read(block.children, scope)
        elif has_details or scope.scale:
            self._criterion(block, text, scope, block.children)
        elif is_label:
            self.read(block.children, self._introduce(block, label, Cue.CONDITION, scope))
        else:
            self._criterion(block, text, scope)
            self.read(block.children, scope)

    def _criterion(
        self,
        block: Block,
        name: str,
        scope: Scope,
        body: Sequence[Block] = (),
        marks: Marks | None = None,
    ) -> None:
        """Make one line of a heading or an item, with the blocks that describe it."""
        beneath = [each for top in body for each in (top, *top.descendants())]
        line, warning = scope.line_for(name)
        is_scored = marks is not None or (scope.scale and line.kind is Kind.JUDGE)
        codes = [each for each in beneath if each.shape is Shape.CODE and not layout.is_ours(each)]
        commands = list(map(sentences.command_in, codes))
        is_plain = not (is_scored or scope.forbids) and sentences.asks_only_for_success(name)
        if is_plain and len(commands) == 1 and commands[0]:
            line = replace(line, key=name, kind=Kind.COMMAND, check="", command=commands[0])
        is_judged = is_scored or line.kind is Kind.JUDGE
        said = [line.text]
        for each in beneath:
            mark = scores.pass_mark_in(each.text)
            if each.shape is Shape.HIDDEN or layout.is_ours(each):
                self.read([each], scope)
            elif line.command and each in codes and commands[0] == line.command:
                self.account.add(each, Fate.CONTEXT, f"The command of “{name}”.")
            elif each.shape is Shape.CODE and not is_judged:
                self._code(each, scope)
            elif each.shape is Shape.QUOTE or (is_scored and mark and not mark.subject):
                self._prose(each, scope)
            elif not is_judged:
                self.account.add(each, Fate.INSTRUCTIONS, f"A program checks “{name}” without it.")
            elif cues.is_blank(each.text) and not each.children:
                self._leave_out(each, _BLANK)
            else:
                said += [] if each.shape is Shape.TABLE else [_as_words(each)]
                self.account.add(each, Fate.CONTEXT, f"Part of the line “{name}”.")
        line = replace(line, text=joined(said))
        if not is_scored:
            self.account.add_line(block, line, warning)
            return
        line = replace(line, key=name, kind=Kind.SCORED, check="", command="", options={})
        marks, bands = marks or Marks(), [band.text for band in layout.own_bands(block)]
        marks = replace(marks, scale=marks.scale or scores.scale_of(bands) or scope.scale)
        part = self.account.add_line(block, line, warning)
        self.account.scored.append(Scored(part, block, scope.section, name, marks, bool(bands)))

    def _table(self, table: Block, scope: Scope) -> None:
        criteria = tables.Criteria(table)
        if tables.lists_totals(table):
            words = "\n".join(block.text for block in (table, *table.children))
            self.account.add(table, Fate.LEFT_OUT, warning=_TOTAL, text=words)
            return
        if tables.lists_bands(table):
            self._legend(table, table.children, scope)
            return
        is_aside = scope.is_aside and not (scope.cue is Cue.LEGEND and criteria.is_scored)
        if is_aside or tables.lists_outcomes(table):
            words = "\n".join(block.text for block in (table, *table.children))
            self.account.add(
                table, Fate.INSTRUCTIONS, "It explains, and has no criteria.", text=words
            )
            return
        cue = cues.cue_of(criteria.title)
        if cue in _MEANINGS or cue is Cue.UNCLEAR:
            scope = self._introduce(table, criteria.title, cue, scope)
        elif unused := criteria.unused_columns:
            self.account.add(table, Fate.LEFT_OUT, f"Columns to fill in: {listed(unused)}.")
        else:
            self.account.add(table, Fate.CONTEXT, "A table's header.")
        for row in table.children:
            if scores.is_total(next(filter(None, row.cells))):
                self.account.add(row, Fate.LEFT_OUT, warning=_TOTAL)
            elif re.fullmatch(r"reviewer|date|author|verdict|signature", cues.plain(row.text)):
                self._leave_out(row, _BLANK)
            else:
                self._row(row, criteria.read(row), scope)

    def _row(self, block: Block, row: tables.Row, scope: Scope) -> None:
        name, scope = _without_signs(row.name, scope)
        scope = replace(scope, only_notes=scope.only_notes or row.is_optional)
        is_command = row.command and row.marks is None and not (scope.forbids or row.details)
        command = [f"Command: `{row.command}`"] if row.command and not is_command else []
        line, warning = scope.line_for(joined([name, *row.details, *command]))
        if is_command:
            line = replace(line, key=name, kind=Kind.COMMAND, check="", command=row.command)
        if row.marks is None and not scope.scale:
            self.account.add_line(block, line, warning)
            return
        line = replace(line, key=name, kind=Kind.SCORED, check="", command="", options={})
        part, marks = self.account.add_line(block, line, warning), row.marks or Marks()
        marks = replace(marks, scale=marks.scale or scope.scale)
        self.account.scored.append(Scored(part, block, scope.section, name, marks, row.has_anchors))

    def _legend(self, block: Block, bands: Sequence[Block], scope: Scope) -> None:
        words = [" ".join(map(_as_words, (band, *band.descendants()))) for band in bands]
        explanation = "Score bands that describe no single scored line."
        part = self.account.add(block, Fate.LEFT_OUT, explanation, text="\n".join(words))
        self.account.legends.append(Legend(part, scope.section, words))

    def _outcome(self, block: Block) -> None:
        if layout.is_box(block):
            self._leave_out(block, "A choice of verdict. The lines' results give the verdict.")
        else:
            self.account.add(block, Fate.INSTRUCTIONS, "It explains a verdict or a severity.")

    def _prose(self, block: Block, scope: Scope) -> None:
        """Give words to the judge, except for a sentence about a total or a pass mark."""
        rest = []
        for sentence in filter(None, cues.sentences_of(block.text)):
            self.account.scale = self.account.scale or scores.scale_stated_in(sentence)
            if scores.is_total(sentence):
                self.account.add(block, Fate.LEFT_OUT, warning=_TOTAL, text=sentence)
            elif mark := scores.pass_mark_in(sentence):
                warning = "This is not taken as the pass mark of any scored line."
                part = self.account.add(block, Fate.INSTRUCTIONS, warning=warning, text=sentence)
                self.account.pass_marks.append(StatedMark(part, block, scope.section, mark))
            else:
                rest.append(sentence)
        words = " ".join(rest)
        if words and cues.is_blank(words) and not block.children:
            self.account.add(block, Fate.LEFT_OUT, _BLANK, text=words)
        elif words:
            self.account.add(block, Fate.INSTRUCTIONS, text=words)

    def _code(self, block: Block, scope: Scope) -> None:
        if not block.text:
            return
        if block.language == "judge-model":
            self.account.judge_model = block.text
            self.account.add(block, Fate.CONTEXT, "The judge's model.")
        elif block.language == "instructions":
            self.account.add(block, Fate.INSTRUCTIONS, text=settings.decode_json_string(block.text))
        elif scope.cue is Cue.FORM:
            self._leave_out(block, _FORM)
        else:
            part = self.account.add(
                block, Fate.INSTRUCTIONS, text=fenced(block.text, block.language)
            )
            if sentences.command_in(block):
                part.warning = "No line runs this. To have it run, write: - `COMMAND` passes"
            elif re.search(r"(?m)^(?:[-*]|\d+\.) ", block.text):
                part.warning = "This is a block of code, so the list in it gives no lines."

    def _leave_out(self, block: Block, explanation: str) -> None:
        words = "\n".join(each.text for each in (block, *block.descendants()))
        self.account.add(block, Fate.LEFT_OUT, explanation, text=words)


def _without_signs(text: str, scope: Scope) -> tuple[str, Scope]:
    """Take a strike-through, a cross or a mark such as "(optional)" off a text, into its scope."""
    if struck := _STRUCK.fullmatch(text):
        text, scope = struck[1], replace(scope, enabled=False)
    if (cross := _CROSSED.match(text)) and not scope.forbids and cues.cue_of(text) is Cue.NONE:
        text, scope = text[cross.end() :], scope.under(Cue.FORBIDDEN, cross[0].strip())
    text, is_optional = cues.without_optional_mark(text)
    return text, replace(scope, only_notes=scope.only_notes or is_optional)


def _as_words(block: Block) -> str:
    if block.shape is Shape.ROW:
        return ": ".join(filter(None, block.cells))
    return f"`{block.text}`" if block.shape is Shape.CODE else block.text
