"""Whether a test is now stopped somewhere that it used to run."""

from reviews.checks.integrity.names import Names
from reviews.checks.integrity.suite import Brake, Stop
from reviews.checks.integrity.tokens import Tokens, negated, split, unwrapped, words
from reviews.checks.integrity.weakening import Edit


def added_brakes(edit: Edit) -> list[Brake]:
    before = edit.old.body.brakes
    return [
        brake
        for brake in edit.new.body.brakes
        if not _is_ordinary_exit(brake, edit)
        and not any(_was_stopped(brake, was, edit.names) for was in before)
    ]


def _is_ordinary_exit(brake: Brake, edit: Edit) -> bool:
    """Helpers return early as a matter of course, and so do the rows of a new table."""
    if brake.stop is not Stop.EXIT:
        return False
    if not brake.condition:
        return not edit.old.is_test and not edit.old.body.assertions
    is_new_table = bool(edit.new.body.cases) and not edit.old.body.cases
    # `if ready: check()` may as well be written `if not ready: return`.
    conditions = {guard.condition for one in edit.old.body.assertions for guard in one.guards}
    return not edit.old.is_test or is_new_table or negated(brake.condition) in conditions


def _was_stopped(new: Brake, old: Brake, names: Names) -> bool:
    """Whether the old brake applied wherever the new one does."""
    if not all(brake.condition or brake.is_total for brake in (new, old)):
        return new.stop is old.stop
    if not new.condition:
        return False
    if _implies(new.condition, old.condition):
        return True
    was, now = words(old.condition), words(new.condition)
    went, came = was - now, now - was
    if came and not went:
        # An exemption for something that the same change brings in takes nothing away.
        return all(word[0] == '"' and names.is_new(word[1:]) for word in came)
    return len(went) == len(came) == 1 and names.renames(*went, *came)


def _implies(one: Tokens, other: Tokens) -> bool:
    one, other = unwrapped(one), unwrapped(other)
    if one == other:
        return True
    if len(terms := split(one, ("||",))) > 1:
        return all(_implies(term, other) for term in terms)
    if len(terms := split(other, ("||",))) > 1:
        return any(_implies(one, term) for term in terms)
    if len(terms := split(other, ("&&",))) > 1:
        return all(_implies(one, term) for term in terms)
    if len(terms := split(one, ("&&",))) > 1:
        return any(_implies(term, other) for term in terms)
    return one[:1] == other[:1] == ("!",) and _implies(other[1:], one[1:])
