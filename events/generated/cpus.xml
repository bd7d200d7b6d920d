<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<!--
  The lists that generate.c makes. Each gets the events of the libpfm4 PMU that its first CPU
  names, if there is one, and then its rows of vendor-names.txt and vendor-counters.txt. The first
  header to match wins.
  A list that is chosen by name stands for the first number of each range, so some repeat one.
-->
<help_events version="1">
  <header name="core2" title="Intel Core 2">
    <cpu names="core i386/core_2" vendor="GenuineIntel" family="6" models="0x0f,0x16,0x17,0x1d" pmu="intel" pmu_version="2" counter_mask="0x3" fixed_mask="0x7"/>
  </header>
  <header name="bonnell" title="Intel Atom (Bonnell)">
    <cpu names="atom i386/atom" vendor="GenuineIntel" family="6" models="0x1c,0x26,0x27,0x35,0x36" pmu="intel" pmu_version="3" counter_mask="0x3" fixed_mask="0x7"/>
  </header>
  <header name="nehalem" title="Intel Nehalem">
    <cpu names="nhm i386/nehalem i386/core_i7 nehalemep" vendor="GenuineIntel" family="6" models="0x1a,0x1e,0x1f" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="nehalemex" title="Intel Nehalem-EX">
    <cpu names="nhm_ex" vendor="GenuineIntel" family="6" models="0x2e" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="westmere" title="Intel Westmere">
    <cpu names="wsm i386/westmere" vendor="GenuineIntel" family="6" models="0x25" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="westmereep" title="Intel Westmere-EP">
    <cpu names="wsm_dp" vendor="GenuineIntel" family="6" models="0x2c" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="westmereex" title="Intel Westmere-EX">
    <cpu names="wsm_dp" vendor="GenuineIntel" family="6" models="0x2f" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="sandybridge" title="Intel Sandy Bridge">
    <cpu names="snb i386/sandybridge" vendor="GenuineIntel" family="6" models="0x2a" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="jaketown" title="Intel Sandy Bridge-EP">
    <cpu names="snb_ep" vendor="GenuineIntel" family="6" models="0x2d" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="ivybridge" title="Intel Ivy Bridge">
    <cpu names="ivb i386/ivybridge" vendor="GenuineIntel" family="6" models="0x3a" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="ivytown" title="Intel Ivy Bridge-EP">
    <cpu names="ivb_ep" vendor="GenuineIntel" family="6" models="0x3e" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="haswell" title="Intel Haswell">
    <cpu names="hsw i386/haswell" vendor="GenuineIntel" family="6" models="0x3c,0x45,0x46" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="haswellx" title="Intel Haswell-EP">
    <cpu names="hsw_ep" vendor="GenuineIntel" family="6" models="0x3f" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="broadwell" title="Intel Broadwell">
    <cpu names="bdw i386/broadwell" vendor="GenuineIntel" family="6" models="0x3d,0x47" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="broadwellx" title="Intel Broadwell-EP and DE">
    <cpu names="bdw_ep broadwellde" vendor="GenuineIntel" family="6" models="0x4f,0x56" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="skylake" title="Intel Skylake to Comet Lake">
    <cpu names="skl i386/skylake" vendor="GenuineIntel" family="6" models="0x5e,0x4e,0x8e,0x9e,0xa5,0xa6,0x66" pmu="intel" pmu_version="4" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="skylakex" title="Intel Skylake server">
    <cpu names="skx" vendor="GenuineIntel" family="6" models="0x55" steppings="0-4" pmu="intel" pmu_version="4" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="cascadelakex" title="Intel Cascade Lake and Cooper Lake">
    <cpu names="clx" vendor="GenuineIntel" family="6" models="0x55" steppings="5-15" pmu="intel" pmu_version="4" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="icelake" title="Intel Ice Lake and Rocket Lake">
    <cpu names="icl rocketlake" vendor="GenuineIntel" family="6" models="0x7e,0x7d,0x9d,0xa7" pmu="intel" pmu_version="5" counter_mask="0xff" fixed_mask="0xf"/>
  </header>
  <header name="tigerlake" title="Intel Tiger Lake">
    <cpu vendor="GenuineIntel" family="6" models="0x8c,0x8d" pmu="intel" pmu_version="5" counter_mask="0xff" fixed_mask="0xf"/>
  </header>
  <header name="icelakex" title="Intel Ice Lake server">
    <cpu names="icx" vendor="GenuineIntel" family="6" models="0x6a,0x6c" pmu="intel" pmu_version="5" counter_mask="0xff" fixed_mask="0xf"/>
  </header>
  <header name="sapphirerapids" title="Intel Sapphire Rapids and Emerald Rapids">
    <cpu names="spr emeraldrapids" vendor="GenuineIntel" family="6" models="0x8f,0xcf" pmu="intel" pmu_version="5" counter_mask="0xff" fixed_mask="0xf"/>
  </header>
  <header name="graniterapids" title="Intel Granite Rapids">
    <cpu vendor="GenuineIntel" family="6" models="0xad,0xae" pmu="intel" pmu_version="5" counter_mask="0xff" fixed_mask="0xf"/>
  </header>
  <header name="diamondrapids" title="Intel Diamond Rapids">
    <cpu vendor="GenuineIntel" family="19" models="0x01" pmu="intel" pmu_version="6" counter_mask="0xff" fixed_mask="0xf"/>
  </header>
  <header name="silvermont" title="Intel Silvermont and Airmont">
    <cpu names="slm i386/silvermont" vendor="GenuineIntel" family="6" models="0x37,0x4a,0x4c,0x4d,0x5a" pmu="intel" pmu_version="3" counter_mask="0x3" fixed_mask="0x7"/>
  </header>
  <header name="goldmont" title="Intel Goldmont">
    <cpu names="glm i386/goldmont" vendor="GenuineIntel" family="6" models="0x5c,0x5f" pmu="intel" pmu_version="4" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="goldmontplus" title="Intel Goldmont Plus">
    <cpu names="i386/goldmontplus" vendor="GenuineIntel" family="6" models="0x7a" pmu="intel" pmu_version="4" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="tremont" title="Intel Tremont">
    <cpu names="tmt snowridgex elkhartlake" vendor="GenuineIntel" family="6" models="0x86,0x96,0x9c" pmu="intel" pmu_version="5" counter_mask="0xf" fixed_mask="0x7"/>
  </header>
  <header name="sierraforest" title="Intel Sierra Forest and Grand Ridge">
    <cpu names="grandridge" vendor="GenuineIntel" family="6" models="0xaf,0xb6" pmu="intel" pmu_version="5" counter_mask="0xff" fixed_mask="0x7"/>
  </header>
  <header name="clearwaterforest" title="Intel Clearwater Forest">
    <cpu vendor="GenuineIntel" family="6" models="0xdd" pmu="intel" pmu_version="6" counter_mask="0xff" fixed_mask="0x77"/>
  </header>
  <header name="knightslanding" title="Intel Knights Landing">
    <cpu names="knl i386/knightslanding" vendor="GenuineIntel" family="6" models="0x57" pmu="intel" pmu_version="3" counter_mask="0x3" fixed_mask="0x7"/>
  </header>
  <header name="knightsmill" title="Intel Knights Mill">
    <cpu names="knm" vendor="GenuineIntel" family="6" models="0x85" pmu="intel" pmu_version="3" counter_mask="0x3" fixed_mask="0x7"/>
  </header>
  <header name="goldencove" title="Intel Golden Cove">
    <cpu names="alderlake raptorlake" vendor="GenuineIntel" family="6" models="0x97,0x9a,0xb7,0xba,0xbf,0xd7" core="core" pmu="intel" pmu_version="5" counter_mask="0xff" fixed_mask="0xf"/>
  </header>
  <header name="gracemont" title="Intel Gracemont">
    <cpu vendor="GenuineIntel" family="6" models="0x97,0x9a,0xb7,0xba,0xbf,0xd7" core="atom" pmu="intel" pmu_version="5" counter_mask="0x3f" fixed_mask="0x7"/>
    <cpu names="alderlaken" vendor="GenuineIntel" family="6" models="0xbe" pmu="intel" pmu_version="5" counter_mask="0x3f" fixed_mask="0x7"/>
  </header>
  <header name="redwoodcove" title="Intel Redwood Cove">
    <cpu names="meteorlake" vendor="GenuineIntel" family="6" models="0xaa,0xac,0xb5" core="core" pmu="intel" pmu_version="5" counter_mask="0xff" fixed_mask="0xf"/>
  </header>
  <header name="crestmont" title="Intel Crestmont">
    <cpu vendor="GenuineIntel" family="6" models="0xaa,0xac,0xb5" core="atom" pmu="intel" pmu_version="5" counter_mask="0xff" fixed_mask="0x7"/>
    <cpu vendor="GenuineIntel" family="6" models="0xc5" core="lowpower" pmu="intel" pmu_version="5" counter_mask="0xff" fixed_mask="0x7"/>
  </header>
  <header name="lioncove" title="Intel Lion Cove">
    <cpu names="lunarlake" vendor="GenuineIntel" family="6" models="0xbd" core="core" pmu="intel" pmu_version="6" counter_mask="0x3ff" fixed_mask="0xf"/>
    <cpu names="arrowlake" vendor="GenuineIntel" family="6" models="0xc6,0xc5" core="core" pmu="intel" pmu_version="6" counter_mask="0x3ff" fixed_mask="0xf"/>
  </header>
  <header name="skymont" title="Intel Skymont">
    <cpu vendor="GenuineIntel" family="6" models="0xbd,0xc5,0xc6" core="atom" pmu="intel" pmu_version="6" counter_mask="0xff" fixed_mask="0x77"/>
  </header>
  <header name="cougarcove" title="Intel Cougar Cove">
    <cpu names="pantherlake" vendor="GenuineIntel" family="6" models="0xcc,0xd5,0xe5" core="core" pmu="intel" pmu_version="6" counter_mask="0x3ff" fixed_mask="0xf"/>
  </header>
  <header name="darkmont" title="Intel Darkmont">
    <cpu vendor="GenuineIntel" family="6" models="0xcc,0xd5,0xe5" core="atom" pmu="intel" pmu_version="6" counter_mask="0xff" fixed_mask="0x77"/>
  </header>
  <header name="coyotecove" title="Intel Coyote Cove">
    <cpu names="novalake" vendor="GenuineIntel" family="18" models="0x01,0x03" core="core" pmu="intel" pmu_version="6" counter_mask="0xff" fixed_mask="0xf"/>
  </header>
  <header name="arcticwolf" title="Intel Arctic Wolf">
    <cpu vendor="GenuineIntel" family="18" models="0x01,0x03" core="atom" pmu="intel" pmu_version="6" counter_mask="0xff" fixed_mask="0x77"/>
  </header>
  <header name="k8-b" title="AMD K8 revision B">
    <cpu names="amd64_k8_revb" vendor="AuthenticAMD" family="0xf" models="0x05" steppings="0-1" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="k8-c" title="AMD K8 revision C">
    <cpu names="amd64_k8_revc" vendor="AuthenticAMD" family="0xf" models="0x04,0x00-0x0f" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="k8-d" title="AMD K8 revision D">
    <cpu names="amd64_k8_revd" vendor="AuthenticAMD" family="0xf" models="0x10-0x1f" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="k8-e" title="AMD K8 revision E">
    <cpu names="amd64_k8_reve" vendor="AuthenticAMD" family="0xf" models="0x20-0x3f" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="k8-f" title="AMD K8 revision F">
    <cpu names="amd64_k8_revf x86-64/hammer" vendor="AuthenticAMD" family="0xf" models="0x40-0x5f,0xc0-0xcf" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="k8-g" title="AMD K8 revision G">
    <cpu names="amd64_k8_revg" vendor="AuthenticAMD" family="0xf" models="0x60-0x8f" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="barcelona" title="AMD family 10h, Barcelona">
    <cpu names="amd64_fam10h_barcelona" vendor="AuthenticAMD" family="0x10" models="0x02,0x00-0x03" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="shanghai" title="AMD family 10h, Shanghai">
    <cpu names="amd64_fam10h_shanghai" vendor="AuthenticAMD" family="0x10" models="0x04-0x07" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="istanbul" title="AMD family 10h, Istanbul">
    <cpu names="amd64_fam10h_istanbul x86-64/family10" vendor="AuthenticAMD" family="0x10" models="0x08-0xff" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="turion" title="AMD family 11h">
    <cpu names="amd64_fam11h_turion x86-64/family11h" vendor="AuthenticAMD" family="0x11" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="llano" title="AMD family 12h">
    <cpu names="amd64_fam12h_llano x86-64/family12h" vendor="AuthenticAMD" family="0x12" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="bobcat" title="AMD family 14h">
    <cpu names="amd64_fam14h_bobcat x86-64/family14h" vendor="AuthenticAMD" family="0x14" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="bulldozer" title="AMD family 15h">
    <cpu names="amd64_fam15h_interlagos x86-64/family15h" vendor="AuthenticAMD" family="0x15" pmu="amd" counter_mask="0x3f"/>
  </header>
  <header name="jaguar" title="AMD family 16h">
    <cpu names="amd64_fam16h" vendor="AuthenticAMD" family="0x16" pmu="athlon" counter_mask="0xf"/>
  </header>
  <header name="zen1" title="AMD Zen and Zen+">
    <cpu names="amd64_fam17h_zen1 amd64_fam17h amdzen1" vendor="AuthenticAMD" family="0x17" models="0x01,0x00-0x2f" pmu="amd" counter_mask="0x3f"/>
    <cpu vendor="HygonGenuine" family="0x18" pmu="amd" counter_mask="0x3f"/>
  </header>
  <header name="zen2" title="AMD Zen 2">
    <cpu names="amd64_fam17h_zen2 amdzen2" vendor="AuthenticAMD" family="0x17" models="0x30-0xff" pmu="amd" counter_mask="0x3f"/>
  </header>
  <header name="zen3" title="AMD Zen 3">
    <cpu names="amd64_fam19h_zen3 amdzen3" vendor="AuthenticAMD" family="0x19" models="0x01,0x00-0x0f,0x20-0x5f" pmu="amd" counter_mask="0x3f"/>
  </header>
  <header name="zen4" title="AMD Zen 4">
    <cpu names="amd64_fam19h_zen4 amdzen4" vendor="AuthenticAMD" family="0x19" models="0x10-0x1f,0x60-0xff" pmu="amd" pmu_version="2" counter_mask="0x3f"/>
  </header>
  <header name="zen6" title="AMD Zen 6">
    <cpu names="amdzen6" vendor="AuthenticAMD" family="0x1a" models="0x50-0x5f,0x80-0xaf,0xc0-0xcf,0xd8-0xef" pmu="amd" pmu_version="2" counter_mask="0x3f"/>
  </header>
</help_events>
