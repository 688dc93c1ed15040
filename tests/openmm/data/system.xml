<?xml version="1.0" ?>
<System openmmVersion="8.6.1" type="System" version="1">
	<PeriodicBoxVectors>
		<A x="2.6" y="0" z="0"/>
		<B x=".5" y="2.5" z="0"/>
		<C x="-.4" y=".6" z="2.4"/>
	</PeriodicBoxVectors>
	<Particles>
		<Particle mass="14.007"/>
		<Particle mass="12.011"/>
		<Particle mass="12.011"/>
		<Particle mass="14.007"/>
		<Particle mass="12.011"/>
		<Particle mass="1.008"/>
		<Particle mass="15.999"/>
		<Particle mass="1.008"/>
		<Particle mass="1.008"/>
		<Particle mass="0">
			<ThreeParticleAverageSite p1="7" p2="6" p3="8" w1=".125" w2=".75" w3=".125"/>
		</Particle>
		<Particle mass="15.999"/>
		<Particle mass="1.008"/>
		<Particle mass="1.008"/>
		<Particle mass="0">
			<OutOfPlaneSite p1="10" p2="11" p3="12" w12=".12" w13=".13" wc="1.5"/>
		</Particle>
		<Particle mass="0">
			<TwoParticleAverageSite p1="1" p2="2" w1=".4" w2=".6"/>
		</Particle>
		<Particle mass="0">
			<LocalCoordinatesSite p1="4" p2="3" pos1=".04" pos2="0" pos3="0" wo1="1" wo2="0" wx1="1" wx2="-1" wy1="1" wy2="-1"/>
		</Particle>
		<Particle mass="0">
			<LocalCoordinatesSite p1="3" p2="2" p3="4" pos1="-.03" pos2="0" pos3="0" wo1="1" wo2="0" wo3="0" wx1="-1" wx2=".5" wx3=".5" wy1="0" wy2="-1" wy3="1"/>
		</Particle>
		<Particle mass="0">
			<LocalCoordinatesSite p1="0" p2="1" p3="2" pos1="-.02" pos2=".03" pos3="0" wo1="1" wo2="0" wo3="0" wx1="-1" wx2="1" wx3="0" wy1="-1" wy2="0" wy3="1"/>
		</Particle>
		<Particle mass="22.99"/>
	</Particles>
	<Constraints>
		<Constraint d=".1" p1="0" p2="5"/>
		<Constraint d=".09572" p1="6" p2="7"/>
		<Constraint d=".09572" p1="6" p2="8"/>
		<Constraint d=".15139" p1="7" p2="8"/>
		<Constraint d=".09572" p1="10" p2="11"/>
		<Constraint d=".09572" p1="10" p2="12"/>
		<Constraint d=".15139" p1="11" p2="12"/>
	</Constraints>
	<Forces>
		<Force forceGroup="0" name="HarmonicBondForce" type="HarmonicBondForce" usesPeriodic="0" version="2">
			<Bonds>
				<Bond d=".146" k="250000" p1="0" p2="1"/>
				<Bond d=".146" k="250000" p1="1" p2="2"/>
				<Bond d=".146" k="250000" p1="2" p2="3"/>
				<Bond d=".146" k="250000" p1="3" p2="4"/>
				<Bond d=".24" k="20000" p1="0" p2="2"/>
			</Bonds>
		</Force>
		<Force forceGroup="0" name="HarmonicAngleForce" type="HarmonicAngleForce" usesPeriodic="0" version="2">
			<Angles>
				<Angle a="1.95" k="500" p1="0" p2="1" p3="2"/>
				<Angle a="1.95" k="500" p1="1" p2="2" p3="3"/>
				<Angle a="1.95" k="500" p1="2" p2="3" p3="4"/>
				<Angle a="1.95" k="500" p1="5" p2="0" p3="1"/>
			</Angles>
		</Force>
		<Force forceGroup="0" name="PeriodicTorsionForce" type="PeriodicTorsionForce" usesPeriodic="0" version="2">
			<Torsions>
				<Torsion k="5" p1="0" p2="1" p3="2" p4="3" periodicity="3" phase=".4"/>
				<Torsion k="0" p1="0" p2="1" p3="2" p4="3" periodicity="1" phase="0"/>
			</Torsions>
		</Force>
		<Force forceGroup="0" name="RBTorsionForce" type="RBTorsionForce" usesPeriodic="0" version="2">
			<Torsions>
				<Torsion c0="9" c1="12" c2="-13" c3="-3" c4="26" c5="-31" p1="1" p2="2" p3="3" p4="4"/>
			</Torsions>
		</Force>
		<Force forceGroup="2" name="CMAPTorsionForce" type="CMAPTorsionForce" usesPeriodic="0" version="2">
			<Maps>
				<Map size="3">
					<Energy e="1"/>
					<Energy e="-4"/>
					<Energy e="2"/>
					<Energy e="7"/>
					<Energy e="0"/>
					<Energy e="-3"/>
					<Energy e="5"/>
					<Energy e="9"/>
					<Energy e="-6"/>
				</Map>
				<Map size="2">
					<Energy e="3"/>
					<Energy e="-2"/>
					<Energy e="8"/>
					<Energy e="1"/>
				</Map>
			</Maps>
			<Torsions>
				<Torsion a1="0" a2="1" a3="2" a4="3" b1="1" b2="2" b3="3" b4="4" map="0"/>
				<Torsion a1="5" a2="0" a3="1" a4="2" b1="0" b2="1" b3="2" b4="3" map="1"/>
			</Torsions>
		</Force>
		<Force energy="k*(theta-theta0)^2" forceGroup="0" name="CustomTorsionForce" type="CustomTorsionForce" usesPeriodic="0" version="3">
			<PerTorsionParameters>
				<Parameter name="k"/>
				<Parameter name="theta0"/>
			</PerTorsionParameters>
			<GlobalParameters/>
			<EnergyParameterDerivatives/>
			<Torsions>
				<Torsion p1="2" p2="1" p3="3" p4="4" param1="20" param2=".3"/>
			</Torsions>
		</Force>
		<Force energy="2*epsilon*((sigma/r)^12-(sigma/r)^6)" forceGroup="0" name="CustomBondForce" type="CustomBondForce" usesPeriodic="0" version="3">
			<PerBondParameters>
				<Parameter name="sigma"/>
				<Parameter name="epsilon"/>
			</PerBondParameters>
			<GlobalParameters/>
			<EnergyParameterDerivatives/>
			<Bonds>
				<Bond p1="3" p2="0" param1=".31" param2=".6"/>
			</Bonds>
		</Force>
		<Force alpha="0" cutoff=".9" dispersionCorrection="1" ewaldTolerance=".0005" exceptionsUsePeriodic="0" forceGroup="0" includeDirectSpace="1" ljAlpha="0" ljnx="0" ljny="0" ljnz="0" method="4" name="NonbondedForce" nx="0" ny="0" nz="0" recipForceGroup="-1" rfDielectric="78.3" switchingDistance=".75" type="NonbondedForce" useSwitchingFunction="1" version="4">
			<GlobalParameters>
				<Parameter default="1" name="lambda"/>
			</GlobalParameters>
			<ParticleOffsets>
				<Offset eps=".1" parameter="lambda" particle="18" q=".5" sig=".01"/>
			</ParticleOffsets>
			<ExceptionOffsets>
				<Offset eps=".1" exception="11" parameter="lambda" q=".05" sig="0"/>
			</ExceptionOffsets>
			<Particles>
				<Particle eps=".4" q="-.4" sig=".33"/>
				<Particle eps=".4" q=".1" sig=".33"/>
				<Particle eps=".4" q=".5" sig=".33"/>
				<Particle eps=".4" q="-.4" sig=".33"/>
				<Particle eps=".4" q=".1" sig=".33"/>
				<Particle eps="0" q=".3" sig=".33"/>
				<Particle eps="0" q="0" sig=".33"/>
				<Particle eps="0" q=".52" sig=".33"/>
				<Particle eps="0" q=".52" sig=".33"/>
				<Particle eps="0" q="-1.04" sig=".33"/>
				<Particle eps="0" q="0" sig=".33"/>
				<Particle eps="0" q=".52" sig=".33"/>
				<Particle eps="0" q=".52" sig=".33"/>
				<Particle eps="0" q="-1.04" sig=".33"/>
				<Particle eps="0" q=".1" sig=".33"/>
				<Particle eps="0" q="-.1" sig=".33"/>
				<Particle eps="0" q="-.1" sig=".33"/>
				<Particle eps="0" q="-.1" sig=".33"/>
				<Particle eps=".4" q=".5" sig=".25"/>
			</Particles>
			<Exceptions>
				<Exception eps="0" p1="0" p2="1" q="0" sig="1"/>
				<Exception eps="0" p1="0" p2="2" q="0" sig="1"/>
				<Exception eps="0" p1="0" p2="3" q=".13" sig=".3"/>
				<Exception eps="0" p1="0" p2="4" q="0" sig="1"/>
				<Exception eps="0" p1="0" p2="5" q="0" sig="1"/>
				<Exception eps="0" p1="0" p2="14" q="0" sig="1"/>
				<Exception eps="0" p1="0" p2="15" q="0" sig="1"/>
				<Exception eps="0" p1="0" p2="16" q="0" sig="1"/>
				<Exception eps="0" p1="0" p2="17" q="0" sig="1"/>
				<Exception eps="0" p1="1" p2="2" q="0" sig="1"/>
				<Exception eps="0" p1="1" p2="3" q="0" sig="1"/>
				<Exception eps=".2" p1="1" p2="4" q=".01" sig=".33"/>
				<Exception eps="0" p1="1" p2="5" q="0" sig="1"/>
				<Exception eps="0" p1="1" p2="14" q="0" sig="1"/>
				<Exception eps="0" p1="1" p2="15" q="0" sig="1"/>
				<Exception eps="0" p1="1" p2="16" q="0" sig="1"/>
				<Exception eps="0" p1="1" p2="17" q="0" sig="1"/>
				<Exception eps="0" p1="2" p2="3" q="0" sig="1"/>
				<Exception eps="0" p1="2" p2="4" q="0" sig="1"/>
				<Exception eps="0" p1="2" p2="5" q="0" sig="1"/>
				<Exception eps="0" p1="2" p2="14" q="0" sig="1"/>
				<Exception eps="0" p1="2" p2="15" q="0" sig="1"/>
				<Exception eps="0" p1="2" p2="16" q="0" sig="1"/>
				<Exception eps="0" p1="2" p2="17" q="0" sig="1"/>
				<Exception eps="0" p1="3" p2="4" q="0" sig="1"/>
				<Exception eps="0" p1="3" p2="5" q="0" sig="1"/>
				<Exception eps="0" p1="3" p2="14" q="0" sig="1"/>
				<Exception eps="0" p1="3" p2="15" q="0" sig="1"/>
				<Exception eps="0" p1="3" p2="16" q="0" sig="1"/>
				<Exception eps="0" p1="3" p2="17" q="0" sig="1"/>
				<Exception eps="0" p1="4" p2="14" q="0" sig="1"/>
				<Exception eps="0" p1="4" p2="15" q="0" sig="1"/>
				<Exception eps="0" p1="4" p2="16" q="0" sig="1"/>
				<Exception eps="0" p1="4" p2="17" q="0" sig="1"/>
				<Exception eps="0" p1="5" p2="14" q="0" sig="1"/>
				<Exception eps="0" p1="5" p2="15" q="0" sig="1"/>
				<Exception eps="0" p1="5" p2="16" q="0" sig="1"/>
				<Exception eps="0" p1="5" p2="17" q="0" sig="1"/>
				<Exception eps="0" p1="14" p2="15" q="0" sig="1"/>
				<Exception eps="0" p1="14" p2="16" q="0" sig="1"/>
				<Exception eps="0" p1="14" p2="17" q="0" sig="1"/>
				<Exception eps="0" p1="15" p2="16" q="0" sig="1"/>
				<Exception eps="0" p1="15" p2="17" q="0" sig="1"/>
				<Exception eps="0" p1="16" p2="17" q="0" sig="1"/>
				<Exception eps="0" p1="6" p2="7" q="0" sig="1"/>
				<Exception eps="0" p1="6" p2="8" q="0" sig="1"/>
				<Exception eps="0" p1="6" p2="9" q="0" sig="1"/>
				<Exception eps="0" p1="7" p2="8" q="0" sig="1"/>
				<Exception eps="0" p1="7" p2="9" q="0" sig="1"/>
				<Exception eps="0" p1="8" p2="9" q="0" sig="1"/>
				<Exception eps="0" p1="10" p2="11" q="0" sig="1"/>
				<Exception eps="0" p1="10" p2="12" q="0" sig="1"/>
				<Exception eps="0" p1="10" p2="13" q="0" sig="1"/>
				<Exception eps="0" p1="11" p2="12" q="0" sig="1"/>
				<Exception eps="0" p1="11" p2="13" q="0" sig="1"/>
				<Exception eps="0" p1="12" p2="13" q="0" sig="1"/>
			</Exceptions>
		</Force>
		<Force cutoff=".9" energy="acoef(type1, type2)/r^12 - bcoef(type1, type2)/r^6;" forceGroup="0" method="2" name="CustomNonbondedForce" switchingDistance=".75" type="CustomNonbondedForce" useLongRangeCorrection="1" useSwitchingFunction="1" version="3">
			<PerParticleParameters>
				<Parameter name="type"/>
			</PerParticleParameters>
			<GlobalParameters/>
			<ComputedValues/>
			<EnergyParameterDerivatives/>
			<Particles>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="1"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="1"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
				<Particle param1="0"/>
			</Particles>
			<Exclusions>
				<Exclusion p1="0" p2="1"/>
				<Exclusion p1="0" p2="2"/>
				<Exclusion p1="0" p2="3"/>
				<Exclusion p1="0" p2="4"/>
				<Exclusion p1="0" p2="5"/>
				<Exclusion p1="0" p2="14"/>
				<Exclusion p1="0" p2="15"/>
				<Exclusion p1="0" p2="16"/>
				<Exclusion p1="0" p2="17"/>
				<Exclusion p1="1" p2="2"/>
				<Exclusion p1="1" p2="3"/>
				<Exclusion p1="1" p2="4"/>
				<Exclusion p1="1" p2="5"/>
				<Exclusion p1="1" p2="14"/>
				<Exclusion p1="1" p2="15"/>
				<Exclusion p1="1" p2="16"/>
				<Exclusion p1="1" p2="17"/>
				<Exclusion p1="2" p2="3"/>
				<Exclusion p1="2" p2="4"/>
				<Exclusion p1="2" p2="5"/>
				<Exclusion p1="2" p2="14"/>
				<Exclusion p1="2" p2="15"/>
				<Exclusion p1="2" p2="16"/>
				<Exclusion p1="2" p2="17"/>
				<Exclusion p1="3" p2="4"/>
				<Exclusion p1="3" p2="5"/>
				<Exclusion p1="3" p2="14"/>
				<Exclusion p1="3" p2="15"/>
				<Exclusion p1="3" p2="16"/>
				<Exclusion p1="3" p2="17"/>
				<Exclusion p1="4" p2="14"/>
				<Exclusion p1="4" p2="15"/>
				<Exclusion p1="4" p2="16"/>
				<Exclusion p1="4" p2="17"/>
				<Exclusion p1="5" p2="14"/>
				<Exclusion p1="5" p2="15"/>
				<Exclusion p1="5" p2="16"/>
				<Exclusion p1="5" p2="17"/>
				<Exclusion p1="14" p2="15"/>
				<Exclusion p1="14" p2="16"/>
				<Exclusion p1="14" p2="17"/>
				<Exclusion p1="15" p2="16"/>
				<Exclusion p1="15" p2="17"/>
				<Exclusion p1="16" p2="17"/>
				<Exclusion p1="6" p2="7"/>
				<Exclusion p1="6" p2="8"/>
				<Exclusion p1="6" p2="9"/>
				<Exclusion p1="7" p2="8"/>
				<Exclusion p1="7" p2="9"/>
				<Exclusion p1="8" p2="9"/>
				<Exclusion p1="10" p2="11"/>
				<Exclusion p1="10" p2="12"/>
				<Exclusion p1="10" p2="13"/>
				<Exclusion p1="11" p2="12"/>
				<Exclusion p1="11" p2="13"/>
				<Exclusion p1="12" p2="13"/>
			</Exclusions>
			<Functions>
				<Function name="acoef" type="Discrete2DFunction" version="1" xsize="2" ysize="2">
					<Values>
						<Value v="0"/>
						<Value v="1e-07"/>
						<Value v="1e-07"/>
						<Value v="2.5e-06"/>
					</Values>
				</Function>
				<Function name="bcoef" type="Discrete2DFunction" version="1" xsize="2" ysize="2">
					<Values>
						<Value v="0"/>
						<Value v=".0001"/>
						<Value v=".0001"/>
						<Value v=".0025"/>
					</Values>
				</Function>
			</Functions>
			<InteractionGroups/>
		</Force>
		<Force forceGroup="0" frequency="1" name="CMMotionRemover" type="CMMotionRemover" version="1"/>
		<Force forceGroup="0" frequency="25" name="MonteCarloBarostat" pressure="1" randomSeed="0" rigidScaling="1" temperature="300" type="MonteCarloBarostat" version="1"/>
		<Force forceGroup="0" frequency="0" name="MonteCarloMembraneBarostat" pressure="1" randomSeed="0" rigidScaling="1" surfaceTension="20" temperature="300" type="MonteCarloMembraneBarostat" version="1" xymode="0" zmode="0"/>
		<Force forceGroup="0" frequency="0" name="MonteCarloAnisotropicBarostat" pressurex="1" pressurey="1" pressurez="1" randomSeed="0" rigidScaling="1" scalex="0" scaley="0" scalez="1" temperature="300" type="MonteCarloAnisotropicBarostat" version="1"/>
	</Forces>
</System>
