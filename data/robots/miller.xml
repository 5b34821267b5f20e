<mujoco model="miller">
  <worldbody>
    <light pos="1 -1 3" dir="-1 1 -3" directional="true" />
    <geom name="floor" type="plane" size="0 0 1" />
    <body name="pelvis" pos="0 0 0.6">
      <inertial pos="0 0 -0.01" mass="2.5" diaginertia="0.0025 0.0025 0.0025" />
      <freejoint />
      <geom type="box" pos="0 0 -0.01" size="0.05 0.06 0.035" />
      <body name="left_hip_pitch" pos="0 0.075 -0.06">
        <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
        <joint name="left_hip_pitch_joint" axis="0 1 0" range="-140 60" />
        <body name="left_hip_roll" pos="0 0 0">
          <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
          <joint name="left_hip_roll_joint" axis="1 0 0" range="-25 90" />
          <body name="left_hip_yaw" pos="0 0 -0.06">
            <inertial pos="0 0 -0.07" mass="1.6" diaginertia="0.0016 0.0016 0.0016" />
            <joint name="left_hip_yaw_joint" axis="0 0 1" range="-90 90" />
            <geom type="capsule" pos="0 0 -0.07" size="0.042 0.06" />
            <body name="left_knee" pos="0 0 -0.18">
              <inertial pos="0 0 -0.1" mass="1.2" diaginertia="0.0012 0.0012 0.0012" />
              <joint name="left_knee_joint" axis="0 1 0" range="0 150" />
              <geom type="capsule" pos="0 0 -0.1" size="0.034 0.08" />
              <body name="left_ankle_pitch" pos="0 0 -0.25">
                <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
                <joint name="left_ankle_pitch_joint" axis="0 1 0" range="-50 40" />
                <body name="left_ankle_roll" pos="0 0 0">
                  <inertial pos="0.03 0 -0.035" mass="0.4" diaginertia="0.0004 0.0004 0.0004" />
                  <joint name="left_ankle_roll_joint" axis="1 0 0" range="-25 25" />
                  <geom type="box" pos="0.03 0 -0.035" size="0.08 0.035 0.015" />
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip_pitch" pos="0 -0.075 -0.06">
        <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
        <joint name="right_hip_pitch_joint" axis="0 1 0" range="-140 60" />
        <body name="right_hip_roll" pos="0 0 0">
          <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
          <joint name="right_hip_roll_joint" axis="1 0 0" range="-90 25" />
          <body name="right_hip_yaw" pos="0 0 -0.06">
            <inertial pos="0 0 -0.07" mass="1.6" diaginertia="0.0016 0.0016 0.0016" />
            <joint name="right_hip_yaw_joint" axis="0 0 1" range="-90 90" />
            <geom type="capsule" pos="0 0 -0.07" size="0.042 0.06" />
            <body name="right_knee" pos="0 0 -0.18">
              <inertial pos="0 0 -0.1" mass="1.2" diaginertia="0.0012 0.0012 0.0012" />
              <joint name="right_knee_joint" axis="0 1 0" range="0 150" />
              <geom type="capsule" pos="0 0 -0.1" size="0.034 0.08" />
              <body name="right_ankle_pitch" pos="0 0 -0.25">
                <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
                <joint name="right_ankle_pitch_joint" axis="0 1 0" range="-50 40" />
                <body name="right_ankle_roll" pos="0 0 0">
                  <inertial pos="0.03 0 -0.035" mass="0.4" diaginertia="0.0004 0.0004 0.0004" />
                  <joint name="right_ankle_roll_joint" axis="1 0 0" range="-25 25" />
                  <geom type="box" pos="0.03 0 -0.035" size="0.08 0.035 0.015" />
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="waist_yaw" pos="0 0 0.04">
        <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
        <joint name="waist_yaw_joint" axis="0 0 1" range="-90 90" />
        <body name="waist_pitch" pos="0 0 0">
          <inertial pos="0 0 0.13" mass="5" diaginertia="0.005 0.005 0.005" />
          <joint name="waist_pitch_joint" axis="0 1 0" range="-25 60" />
          <geom type="box" pos="0 0 0.13" size="0.055 0.08 0.1" />
          <body name="left_shoulder_pitch" pos="0 0.135 0.2">
            <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
            <joint name="left_shoulder_pitch_joint" axis="0 1 0" range="-180 120" />
            <body name="left_shoulder_roll" pos="0 0 0">
              <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
              <joint name="left_shoulder_roll_joint" axis="1 0 0" range="-30 170" />
              <body name="left_shoulder_yaw" pos="0 0 -0.05">
                <inertial pos="0 0 -0.04" mass="0.6" diaginertia="0.0006 0.0006 0.0006" />
                <joint name="left_shoulder_yaw_joint" axis="0 0 1" range="-150 150" />
                <geom type="capsule" pos="0 0 -0.04" size="0.028 0.04" />
                <body name="left_elbow" pos="0 0 -0.11">
                  <inertial pos="0 0 -0.07" mass="0.4" diaginertia="0.0004 0.0004 0.0004" />
                  <joint name="left_elbow_joint" axis="0 1 0" range="-145 0" />
                  <geom type="capsule" pos="0 0 -0.07" size="0.024 0.045" />
                  <body name="left_wrist_yaw" pos="0 0 -0.1">
                    <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
                    <joint name="left_wrist_yaw_joint" axis="0 0 1" range="-110 110" />
                    <body name="left_wrist_roll" pos="0 0 -0.05">
                      <inertial pos="0 0 -0.04" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
                      <joint name="left_wrist_roll_joint" axis="1 0 0" range="-70 70" />
                      <geom type="capsule" pos="0 0 -0.04" size="0.024 0.015" />
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
          <body name="right_shoulder_pitch" pos="0 -0.135 0.2">
            <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
            <joint name="right_shoulder_pitch_joint" axis="0 1 0" range="-180 120" />
            <body name="right_shoulder_roll" pos="0 0 0">
              <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
              <joint name="right_shoulder_roll_joint" axis="1 0 0" range="-170 30" />
              <body name="right_shoulder_yaw" pos="0 0 -0.05">
                <inertial pos="0 0 -0.04" mass="0.6" diaginertia="0.0006 0.0006 0.0006" />
                <joint name="right_shoulder_yaw_joint" axis="0 0 1" range="-150 150" />
                <geom type="capsule" pos="0 0 -0.04" size="0.028 0.04" />
                <body name="right_elbow" pos="0 0 -0.11">
                  <inertial pos="0 0 -0.07" mass="0.4" diaginertia="0.0004 0.0004 0.0004" />
                  <joint name="right_elbow_joint" axis="0 1 0" range="-145 0" />
                  <geom type="capsule" pos="0 0 -0.07" size="0.024 0.045" />
                  <body name="right_wrist_yaw" pos="0 0 -0.1">
                    <inertial pos="0 0 0" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
                    <joint name="right_wrist_yaw_joint" axis="0 0 1" range="-110 110" />
                    <body name="right_wrist_roll" pos="0 0 -0.05">
                      <inertial pos="0 0 -0.04" mass="0.2" diaginertia="0.0002 0.0002 0.0002" />
                      <joint name="right_wrist_roll_joint" axis="1 0 0" range="-70 70" />
                      <geom type="capsule" pos="0 0 -0.04" size="0.024 0.015" />
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
          <body name="neck_yaw" pos="0 0 0.25">
            <inertial pos="0 0 0.06" mass="0.8" diaginertia="0.0008 0.0008 0.0008" />
            <joint name="neck_yaw_joint" axis="0 0 1" range="-80 80" />
            <geom type="capsule" pos="0 0 0.06" size="0.055 0.01" />
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
