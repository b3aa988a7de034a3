"""XML that a candidate's command wrote."""

import codecs
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from reviews.errors import Problem


def parse_xml(data: bytes) -> Element:
    """Without namespaces, on which tools do not agree."""
    try:
        root = fromstring(data.removeprefix(codecs.BOM_UTF8).lstrip())
    except (ParseError, DefusedXmlException, ValueError, LookupError) as error:
        raise Problem(f"It is not well-formed XML ({error}).") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root
