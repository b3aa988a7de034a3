"""Parses untrusted XML, such as the reports that a candidate's command writes."""

import codecs
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from reviews.errors import Problem


def parse_xml(data: bytes) -> Element:
    """Parse XML and strip the namespaces from its tags, since tools disagree on them."""
    try:
        root = fromstring(data.removeprefix(codecs.BOM_UTF8).lstrip())
    except (ParseError, DefusedXmlException, ValueError, LookupError) as error:
        raise Problem(f"It is not well-formed XML ({error}).") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root
