<?xml version="1.0" ?>
<Integrator constraintTolerance="1e-05" friction="2" integrationForceGroups="-1" randomSeed="7" stepSize=".002" temperature="300" type="LangevinMiddleIntegrator" version="1"/>
