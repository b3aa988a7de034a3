"""Runs the unit tests. Given a path, it also writes their results there as JUnit XML."""

import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree as ET

HERE = Path(__file__).parent


def each_test(suite):
    for item in suite:
        yield from each_test(item) if isinstance(item, unittest.TestSuite) else [item]


def write_report(tests, result, path):
    suite = ET.Element("testsuite", name="unit")
    endings = {"failure": result.failures, "error": result.errors, "skipped": result.skipped}
    for test in tests:
        group, _, name = test.id().rpartition(".")
        case = ET.SubElement(suite, "testcase", classname=group, name=name)
        for tag, entries in endings.items():
            for text in (text for ended, text in entries if ended is test):
                ET.SubElement(case, tag).text = text
    ET.ElementTree(suite).write(path)


if __name__ == "__main__":
    sys.path.insert(0, str(HERE.parent))
    found = unittest.defaultTestLoader.discover(HERE)
    tests = list(each_test(found))
    result = unittest.TextTestRunner().run(found)
    if len(sys.argv) > 1:
        write_report(tests, result, sys.argv[1])
    sys.exit(not result.wasSuccessful())
