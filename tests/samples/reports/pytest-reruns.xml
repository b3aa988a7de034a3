<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="2" failures="2" skipped="0" tests="7" time="0.069" timestamp="2026-12-29T16:18:59.353947+00:00">
<testcase classname="test_a" name="test_wobbly" time="0.001" />
<testcase classname="test_a" name="test_wobbly" time="0.001" />
<testcase classname="test_a" name="test_wobbly" time="0.000" />
<testcase classname="test_a" name="test_bad" time="0.000" />
<testcase classname="test_a" name="test_bad" time="0.000" />
<testcase classname="test_a" name="test_bad" time="0.000"><failure message="assert 0">E   assert 0</failure></testcase>
<testcase classname="test_a" name="test_setup" time="0.000" />
<testcase classname="test_a" name="test_setup" time="0.000" />
<testcase classname="test_a" name="test_teardown" time="0.000"><failure message="assert 0">E   assert 0</failure></testcase>
<testcase classname="test_a" name="test_teardown" time="0.000"><error message="failed on teardown with &quot;assert 0&quot;">E   assert 0</error></testcase>
<testcase classname="test_a" name="test_teardown_only" time="0.001"><error message="failed on teardown with &quot;assert 0&quot;">E   assert 0</error></testcase>
<testcase classname="test_a" name="test_ok" time="0.000" /></testsuite></testsuites>
