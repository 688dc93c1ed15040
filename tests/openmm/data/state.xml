<?xml version="1.0" ?>
<State openmmVersion="8.6.1" stepCount="0" time="12.5" type="State" version="1">
	<PeriodicBoxVectors>
		<A x="2.6" y="0" z="0"/>
		<B x=".5" y="2.5" z="0"/>
		<C x="-.4" y=".6" z="2.4"/>
	</PeriodicBoxVectors>
	<Parameters AnisotropicMonteCarloTemperature="300" MembraneMonteCarloPressure="1" MembraneMonteCarloSurfaceTension="20" MembraneMonteCarloTemperature="300" MonteCarloPressure="50" MonteCarloPressureX="1" MonteCarloPressureY="1" MonteCarloPressureZ="1" MonteCarloTemperature="300" lambda=".6"/>
	<Energies KineticEnergy="37.219429" PotentialEnergy="49.267811"/>
	<Positions>
		<Position x="1.00001" y="1.00002" z=".99999"/>
		<Position x="1.145" y="1" z="1"/>
		<Position x="1.2" y="1.14" z="1"/>
		<Position x="1.31" y="1.17" z="1.08"/>
		<Position x="1.39" y="1.29" z="1.05"/>
		<Position x=".95988" y=".91976" z="1.04413"/>
		<Position x="1.2" y=".7" z="1.3"/>
		<Position x="1.2757" y=".75859" z="1.3"/>
		<Position x="1.1243" y=".75859" z="1.3"/>
		<Position x="1.2" y=".71465" z="1.3"/>
		<Position x="1.25" y=".95" z="1.45"/>
		<Position x="1.25" y="1.0257" z="1.50859"/>
		<Position x="1.25" y=".8743" z="1.50859"/>
		<Position x="1.2633" y=".94924" z="1.46465"/>
		<Position x="1.178" y="1.084" z="1"/>
		<Position x="1.41172" y="1.32258" z="1.04185"/>
		<Position x="1.3162" y="1.15141" z="1.10272"/>
		<Position x=".98001" y="1.03002" z=".99999"/>
		<Position x="1.5" y=".8" z="1.5"/>
	</Positions>
	<Velocities>
		<Velocity x="-.632" y=".518" z="-.724"/>
		<Velocity x=".125" y="-.352" z=".195"/>
		<Velocity x=".387" y="-.117" z="-.55"/>
		<Velocity x="-.471" y="-.569" z=".257"/>
		<Velocity x="-.116" y="-.123" z="-.653"/>
		<Velocity x="-1.223" y="1.159" z="-.095"/>
		<Velocity x=".963" y="-.092" z="-.2"/>
		<Velocity x=".387" y=".652" z=".814"/>
		<Velocity x=".387" y="-.836" z="-.625"/>
		<Velocity x="0" y="0" z="0"/>
		<Velocity x=".336" y="-.057" z=".197"/>
		<Velocity x=".384" y="-.516" z=".79"/>
		<Velocity x="-.075" y="-.516" z="-.395"/>
		<Velocity x="0" y="0" z="0"/>
		<Velocity x="0" y="0" z="0"/>
		<Velocity x="0" y="0" z="0"/>
		<Velocity x="0" y="0" z="0"/>
		<Velocity x="0" y="0" z="0"/>
		<Velocity x="-.651" y="-.184" z="-.151"/>
	</Velocities>
	<Forces>
		<Force x="-405.07254" y="115.93602" z="-121.03743"/>
		<Force x="575.77191" y="1001.7194" z="737.33393"/>
		<Force x="-1807.6996" y="-527.0235" z="-2115.0414"/>
		<Force x="2333.4861" y="-724.13708" z="1604.2492"/>
		<Force x="-804.40883" y="174.87312" z="-63.764584"/>
		<Force x="104.45781" y="-69.024716" z="-47.495505"/>
		<Force x="331.42341" y="-248.61445" z="272.41274"/>
		<Force x="-307.91748" y="163.93086" z="-367.9211"/>
		<Force x="-80.04105" y="95.327688" z="-71.896243"/>
		<Force x="480.86888" y="-144.94185" z="484.81388"/>
		<Force x="851.89515" y="-483.97717" z="-185.28083"/>
		<Force x="-105.24639" y="392.55858" z="178.48918"/>
		<Force x="-731.44092" y="-35.053794" z="305.46805"/>
		<Force x="1138.6038" y="-950.19497" z="-102.42827"/>
		<Force x="-8.666288" y="8.3689737" z="-17.00081"/>
		<Force x="2.6461699" y="-12.861416" z="13.790962"/>
		<Force x="9.9381608" y="-15.361016" z="19.047419"/>
		<Force x="9.7928683" y="-5.1711613" z="15.058383"/>
		<Force x="44.653048" y="143.5082" z="-125.4736"/>
	</Forces>
	<IntegratorParameters/>
</State>
