<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="SimpleAeb" guid="{5b0f6f0e-3c1d-4a57-9d52-7e1a4c2b8f60}"
    description="A forward collision warning and emergency brake">
  <CoSimulation modelIdentifier="SimpleAeb" canHandleVariableCommunicationStepSize="true"
      canNotUseMemoryManagementFunctions="true"/>
  <ModelVariables>
    <ScalarVariable name="EgoSpeed" valueReference="0" causality="input" description="In km/h">
      <Real start="0"/>
    </ScalarVariable>
    <ScalarVariable name="Distance" valueReference="1" causality="input" description="To the target, in m">
      <Real start="250"/>
    </ScalarVariable>
    <ScalarVariable name="RangeRate" valueReference="2" causality="input" description="In m/s; negative when closing">
      <Real start="0"/>
    </ScalarVariable>
    <ScalarVariable name="AccelCommand" valueReference="3" causality="output" initial="exact"
        description="In m/s2; negative to brake">
      <Real start="0"/>
    </ScalarVariable>
    <ScalarVariable name="Warning" valueReference="0" causality="output" variability="discrete" initial="exact">
      <Boolean start="false"/>
    </ScalarVariable>
    <ScalarVariable name="WarningTtc" valueReference="4" causality="parameter" variability="fixed" description="In s">
      <Real start="2.6" min="0"/>
    </ScalarVariable>
    <ScalarVariable name="Deceleration" valueReference="5" causality="parameter" variability="fixed"
        description="In m/s2">
      <Real start="9" min="1"/>
    </ScalarVariable>
  </ModelVariables>
  <ModelStructure>
    <Outputs>
      <Unknown index="4" dependencies=""/>
      <Unknown index="5" dependencies=""/>
    </Outputs>
  </ModelStructure>
</fmiModelDescription>
