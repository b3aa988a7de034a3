"""Puts people's notes into a conversation that an agent program owns."""

from dataclasses import dataclass, field

from reviews.agents.history import Message, blocks_of
from reviews.values import stable_key


@dataclass
class Notes:
    """The program never learns of a note, so every call that it makes has to be given it again.

    A note stays at the end of the message where it first appeared, since a change to an earlier
    part of the conversation would make the model's thinking invalid. A conversation that lacks that
    message, as after the program has compacted it, gets the note at its own end.
    """

    # Each note, with the ids of the messages that it has been added to.
    _places: list[tuple[str, set[str]]] = field(default_factory=list)

    def add(self, note: str) -> None:
        self._places.append((note, set()))

    def added_to(self, messages: list[Message]) -> list[Message]:
        result = list(messages)
        ids = {at: _id(at, each) for at, each in enumerate(messages) if each["role"] == "user"}
        for note, places in self._places if ids else ():
            at = next((at for at, ident in ids.items() if ident in places), max(ids))
            places.add(ids[at])
            content = [*blocks_of(result[at]), {"type": "text", "text": note}]
            result[at] = result[at] | {"content": content}
        return result


def _id(position: int, message: Message) -> str:
    """Return an id for a message that stays the same when the program moves its cache marks."""
    blocks = blocks_of(message)
    answered = [block["tool_use_id"] for block in blocks if "tool_use_id" in block]
    return stable_key(answered or [position, [block.get("text") for block in blocks]])
