<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="total" time="0.004342" disabled="0" errors="0" tests="3" failures="1" skipped="1">
		<testcase name="adds" time="0.001257" classname="test"/>
		<testcase name="fails" time="0.000709" classname="test" failure="1 is not 2">
			<failure type="testCodeFailure" message="1 is not 2">
Error [ERR_TEST_FAILURE]: 1 is not 2
    at async Promise.all (index 0) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: '1 is not 2'
}
			</failure>
		</testcase>
		<testcase name="skipped" time="0.000219" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<testcase name="later" time="0.000159" classname="test" failure="not yet">
		<skipped type="todo" message="true"/>
		<failure type="testCodeFailure" message="not yet">
[Error [ERR_TEST_FAILURE]: not yet] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'not yet' }
		</failure>
	</testcase>
	<!-- tests 4 -->
	<!-- suites 1 -->
	<!-- pass 1 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 208.406406 -->
</testsuites>
