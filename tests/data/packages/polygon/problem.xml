<?xml version="1.0" encoding="utf-8"?>
<problem short-name="echo">
  <judging input-file="" output-file="">
    <testset name="tests">
      <time-limit>1000</time-limit>
      <memory-limit>268435456</memory-limit>
      <test-count>3</test-count>
      <input-path-pattern>tests/%02d</input-path-pattern>
      <answer-path-pattern>tests/%02d.a</answer-path-pattern>
      <tests>
        <test method="manual" group="small" points="20"/>
        <test method="manual" group="large" points="30"/>
        <test method="manual" group="large" points="50"/>
      </tests>
      <groups>
        <group name="small" points-policy="each-test"/>
        <group name="large" points-policy="complete-group">
          <dependencies><dependency group="small"/></dependencies>
        </group>
      </groups>
    </testset>
  </judging>
  <assets>
    <checker type="testlib">
      <source path="files/check.sh"/>
      <testset><test-count>0</test-count></testset>
    </checker>
    <validators><validator><source path="files/validate.sh"/></validator></validators>
    <solutions>
      <solution tag="main"><source path="solutions/main.sh"/></solution>
      <solution tag="wrong-answer"><source path="solutions/small.sh"/></solution>
      <solution tag="do-not-run"><source path="solutions/notes.sh"/></solution>
    </solutions>
  </assets>
</problem>
