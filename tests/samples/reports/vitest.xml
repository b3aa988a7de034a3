<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="4" failures="1" errors="0" time="0.017782102">
    <testsuite name="cart.test.js" timestamp="2026-12-26T04:25:54.047Z" tests="4" failures="1" errors="0" skipped="2" time="0.017782102">
        <testcase classname="cart.test.js" name="total &gt; adds" time="0.002122535">
        </testcase>
        <testcase classname="cart.test.js" name="total &gt; fails" time="0.0131951">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ cart.test.js:5:40
            </failure>
        </testcase>
        <testcase classname="cart.test.js" name="total &gt; skipped" time="0">
            <skipped/>
        </testcase>
        <testcase classname="cart.test.js" name="later" time="0">
            <skipped/>
        </testcase>
    </testsuite>
</testsuites>
