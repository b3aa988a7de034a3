"""Parses untrusted XML, such as the reports that a candidate's command writes."""

import codecs
import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from reviews.errors import Problem

_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", re.IGNORECASE)
# XML forbids most control characters, even as references, but test runners write them anyway.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:x0*([0-9a-fA-F]{1,4})|0*([0-9]{1,5}));")


def parse_xml(data: bytes) -> Element:
    """Parse XML and strip the namespaces from its tags, since tools disagree on them.

    A control character becomes its visible symbol, such as ␛, so that different names stay so.
    """
    try:
        root = fromstring(_with_symbols(_decoded(data)).lstrip())
    except (ParseError, DefusedXmlException, ValueError, LookupError) as error:
        raise Problem(f"It is not well-formed XML ({error}).") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _decoded(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    declared = _DECLARED_ENCODING.match(data)
    return data.decode(declared[1].decode() if declared else "utf-8-sig", errors="replace")


def _with_symbols(text: str) -> str:
    def resolved(reference: re.Match[str]) -> str:
        character = chr(int(reference[1], 16) if reference[1] else int(reference[2]))
        return character if _FORBIDDEN.match(character) else reference[0]

    def symbol(found: re.Match[str]) -> str:
        code = ord(found[0])
        return chr(ord("\N{SYMBOL FOR NULL}") + code) if code < 32 else "\N{REPLACEMENT CHARACTER}"

    return _FORBIDDEN.sub(symbol, _REFERENCE.sub(resolved, text))
