<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.119" tests="6" errors="0" skipped="1" failures="3">
  <testcase name="adds" classname="shop.CartTest" time="0.016"/>
  <testcase name="fails" classname="shop.CartTest" time="0.003">
    <failure message="expected:&lt;2&gt; but was:&lt;1&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<2> but was:<1>
	at shop.CartTest.fails(CartTest.java:6)
]]></failure>
    <rerunFailure message="expected:&lt;2&gt; but was:&lt;1&gt;" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: expected:<2> but was:<1>
	at shop.CartTest.fails(CartTest.java:6)
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="flaky" classname="shop.CartTest" time="0">
    <flakyFailure type="java.lang.AssertionError">
      <stackTrace>java.lang.AssertionError
	at shop.CartTest.flaky(CartTest.java:8)
</stackTrace>
    </flakyFailure>
  </testcase>
  <testcase name="skipped" classname="shop.CartTest" time="0">
    <skipped message="later"/>
  </testcase>
</testsuite>