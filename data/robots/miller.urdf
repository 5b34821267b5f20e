<robot name="miller">
  <link name="pelvis">
    <inertial>
      <origin xyz="0 0 -0.01" />
      <mass value="2.5" />
      <inertia ixx="0.0025" iyy="0.0025" izz="0.0025" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.01" />
      <geometry>
        <box size="0.1 0.12 0.07" />
      </geometry>
    </collision>
  </link>
  <link name="left_hip_pitch">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="left_hip_roll">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="left_hip_yaw">
    <inertial>
      <origin xyz="0 0 -0.07" />
      <mass value="1.6" />
      <inertia ixx="0.0016" iyy="0.0016" izz="0.0016" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.07" />
      <geometry>
        <cylinder radius="0.042" length="0.204" />
      </geometry>
    </collision>
  </link>
  <link name="left_knee">
    <inertial>
      <origin xyz="0 0 -0.1" />
      <mass value="1.2" />
      <inertia ixx="0.0012" iyy="0.0012" izz="0.0012" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1" />
      <geometry>
        <cylinder radius="0.034" length="0.228" />
      </geometry>
    </collision>
  </link>
  <link name="left_ankle_pitch">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="left_ankle_roll">
    <inertial>
      <origin xyz="0.03 0 -0.035" />
      <mass value="0.4" />
      <inertia ixx="0.0004" iyy="0.0004" izz="0.0004" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0.03 0 -0.035" />
      <geometry>
        <box size="0.16 0.07 0.03" />
      </geometry>
    </collision>
  </link>
  <link name="right_hip_pitch">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="right_hip_roll">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="right_hip_yaw">
    <inertial>
      <origin xyz="0 0 -0.07" />
      <mass value="1.6" />
      <inertia ixx="0.0016" iyy="0.0016" izz="0.0016" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.07" />
      <geometry>
        <cylinder radius="0.042" length="0.204" />
      </geometry>
    </collision>
  </link>
  <link name="right_knee">
    <inertial>
      <origin xyz="0 0 -0.1" />
      <mass value="1.2" />
      <inertia ixx="0.0012" iyy="0.0012" izz="0.0012" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.1" />
      <geometry>
        <cylinder radius="0.034" length="0.228" />
      </geometry>
    </collision>
  </link>
  <link name="right_ankle_pitch">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="right_ankle_roll">
    <inertial>
      <origin xyz="0.03 0 -0.035" />
      <mass value="0.4" />
      <inertia ixx="0.0004" iyy="0.0004" izz="0.0004" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0.03 0 -0.035" />
      <geometry>
        <box size="0.16 0.07 0.03" />
      </geometry>
    </collision>
  </link>
  <link name="waist_yaw">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="waist_pitch">
    <inertial>
      <origin xyz="0 0 0.13" />
      <mass value="5" />
      <inertia ixx="0.005" iyy="0.005" izz="0.005" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 0.13" />
      <geometry>
        <box size="0.11 0.16 0.2" />
      </geometry>
    </collision>
  </link>
  <link name="left_shoulder_pitch">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="left_shoulder_roll">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="left_shoulder_yaw">
    <inertial>
      <origin xyz="0 0 -0.04" />
      <mass value="0.6" />
      <inertia ixx="0.0006" iyy="0.0006" izz="0.0006" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.04" />
      <geometry>
        <cylinder radius="0.028" length="0.136" />
      </geometry>
    </collision>
  </link>
  <link name="left_elbow">
    <inertial>
      <origin xyz="0 0 -0.07" />
      <mass value="0.4" />
      <inertia ixx="0.0004" iyy="0.0004" izz="0.0004" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.07" />
      <geometry>
        <cylinder radius="0.024" length="0.138" />
      </geometry>
    </collision>
  </link>
  <link name="left_wrist_yaw">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="left_wrist_roll">
    <inertial>
      <origin xyz="0 0 -0.04" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.04" />
      <geometry>
        <cylinder radius="0.024" length="0.078" />
      </geometry>
    </collision>
  </link>
  <link name="right_shoulder_pitch">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="right_shoulder_roll">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="right_shoulder_yaw">
    <inertial>
      <origin xyz="0 0 -0.04" />
      <mass value="0.6" />
      <inertia ixx="0.0006" iyy="0.0006" izz="0.0006" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.04" />
      <geometry>
        <cylinder radius="0.028" length="0.136" />
      </geometry>
    </collision>
  </link>
  <link name="right_elbow">
    <inertial>
      <origin xyz="0 0 -0.07" />
      <mass value="0.4" />
      <inertia ixx="0.0004" iyy="0.0004" izz="0.0004" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.07" />
      <geometry>
        <cylinder radius="0.024" length="0.138" />
      </geometry>
    </collision>
  </link>
  <link name="right_wrist_yaw">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
  </link>
  <link name="right_wrist_roll">
    <inertial>
      <origin xyz="0 0 -0.04" />
      <mass value="0.2" />
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0002" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 -0.04" />
      <geometry>
        <cylinder radius="0.024" length="0.078" />
      </geometry>
    </collision>
  </link>
  <link name="neck_yaw">
    <inertial>
      <origin xyz="0 0 0.06" />
      <mass value="0.8" />
      <inertia ixx="0.0008" iyy="0.0008" izz="0.0008" ixy="0" ixz="0" iyz="0" />
    </inertial>
    <collision>
      <origin xyz="0 0 0.06" />
      <geometry>
        <cylinder radius="0.055" length="0.13" />
      </geometry>
    </collision>
  </link>
  <joint name="left_hip_pitch_joint" type="revolute">
    <parent link="pelvis" />
    <child link="left_hip_pitch" />
    <origin xyz="0 0.075 -0.06" />
    <axis xyz="0 1 0" />
    <limit lower="-2.44346" upper="1.0472" velocity="20" effort="60" />
  </joint>
  <joint name="left_hip_roll_joint" type="revolute">
    <parent link="left_hip_pitch" />
    <child link="left_hip_roll" />
    <origin xyz="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.436332" upper="1.5708" velocity="20" effort="60" />
  </joint>
  <joint name="left_hip_yaw_joint" type="revolute">
    <parent link="left_hip_roll" />
    <child link="left_hip_yaw" />
    <origin xyz="0 0 -0.06" />
    <axis xyz="0 0 1" />
    <limit lower="-1.5708" upper="1.5708" velocity="20" effort="60" />
  </joint>
  <joint name="left_knee_joint" type="revolute">
    <parent link="left_hip_yaw" />
    <child link="left_knee" />
    <origin xyz="0 0 -0.18" />
    <axis xyz="0 1 0" />
    <limit lower="0" upper="2.61799" velocity="20" effort="60" />
  </joint>
  <joint name="left_ankle_pitch_joint" type="revolute">
    <parent link="left_knee" />
    <child link="left_ankle_pitch" />
    <origin xyz="0 0 -0.25" />
    <axis xyz="0 1 0" />
    <limit lower="-0.872665" upper="0.698132" velocity="20" effort="60" />
  </joint>
  <joint name="left_ankle_roll_joint" type="revolute">
    <parent link="left_ankle_pitch" />
    <child link="left_ankle_roll" />
    <origin xyz="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.436332" upper="0.436332" velocity="20" effort="60" />
  </joint>
  <joint name="right_hip_pitch_joint" type="revolute">
    <parent link="pelvis" />
    <child link="right_hip_pitch" />
    <origin xyz="0 -0.075 -0.06" />
    <axis xyz="0 1 0" />
    <limit lower="-2.44346" upper="1.0472" velocity="20" effort="60" />
  </joint>
  <joint name="right_hip_roll_joint" type="revolute">
    <parent link="right_hip_pitch" />
    <child link="right_hip_roll" />
    <origin xyz="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-1.5708" upper="0.436332" velocity="20" effort="60" />
  </joint>
  <joint name="right_hip_yaw_joint" type="revolute">
    <parent link="right_hip_roll" />
    <child link="right_hip_yaw" />
    <origin xyz="0 0 -0.06" />
    <axis xyz="0 0 1" />
    <limit lower="-1.5708" upper="1.5708" velocity="20" effort="60" />
  </joint>
  <joint name="right_knee_joint" type="revolute">
    <parent link="right_hip_yaw" />
    <child link="right_knee" />
    <origin xyz="0 0 -0.18" />
    <axis xyz="0 1 0" />
    <limit lower="0" upper="2.61799" velocity="20" effort="60" />
  </joint>
  <joint name="right_ankle_pitch_joint" type="revolute">
    <parent link="right_knee" />
    <child link="right_ankle_pitch" />
    <origin xyz="0 0 -0.25" />
    <axis xyz="0 1 0" />
    <limit lower="-0.872665" upper="0.698132" velocity="20" effort="60" />
  </joint>
  <joint name="right_ankle_roll_joint" type="revolute">
    <parent link="right_ankle_pitch" />
    <child link="right_ankle_roll" />
    <origin xyz="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.436332" upper="0.436332" velocity="20" effort="60" />
  </joint>
  <joint name="waist_yaw_joint" type="revolute">
    <parent link="pelvis" />
    <child link="waist_yaw" />
    <origin xyz="0 0 0.04" />
    <axis xyz="0 0 1" />
    <limit lower="-1.5708" upper="1.5708" velocity="20" effort="60" />
  </joint>
  <joint name="waist_pitch_joint" type="revolute">
    <parent link="waist_yaw" />
    <child link="waist_pitch" />
    <origin xyz="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="-0.436332" upper="1.0472" velocity="20" effort="60" />
  </joint>
  <joint name="left_shoulder_pitch_joint" type="revolute">
    <parent link="waist_pitch" />
    <child link="left_shoulder_pitch" />
    <origin xyz="0 0.135 0.2" />
    <axis xyz="0 1 0" />
    <limit lower="-3.14159" upper="2.0944" velocity="20" effort="60" />
  </joint>
  <joint name="left_shoulder_roll_joint" type="revolute">
    <parent link="left_shoulder_pitch" />
    <child link="left_shoulder_roll" />
    <origin xyz="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-0.523599" upper="2.96706" velocity="20" effort="60" />
  </joint>
  <joint name="left_shoulder_yaw_joint" type="revolute">
    <parent link="left_shoulder_roll" />
    <child link="left_shoulder_yaw" />
    <origin xyz="0 0 -0.05" />
    <axis xyz="0 0 1" />
    <limit lower="-2.61799" upper="2.61799" velocity="20" effort="60" />
  </joint>
  <joint name="left_elbow_joint" type="revolute">
    <parent link="left_shoulder_yaw" />
    <child link="left_elbow" />
    <origin xyz="0 0 -0.11" />
    <axis xyz="0 1 0" />
    <limit lower="-2.53073" upper="0" velocity="20" effort="60" />
  </joint>
  <joint name="left_wrist_yaw_joint" type="revolute">
    <parent link="left_elbow" />
    <child link="left_wrist_yaw" />
    <origin xyz="0 0 -0.1" />
    <axis xyz="0 0 1" />
    <limit lower="-1.91986" upper="1.91986" velocity="20" effort="60" />
  </joint>
  <joint name="left_wrist_roll_joint" type="revolute">
    <parent link="left_wrist_yaw" />
    <child link="left_wrist_roll" />
    <origin xyz="0 0 -0.05" />
    <axis xyz="1 0 0" />
    <limit lower="-1.22173" upper="1.22173" velocity="20" effort="60" />
  </joint>
  <joint name="right_shoulder_pitch_joint" type="revolute">
    <parent link="waist_pitch" />
    <child link="right_shoulder_pitch" />
    <origin xyz="0 -0.135 0.2" />
    <axis xyz="0 1 0" />
    <limit lower="-3.14159" upper="2.0944" velocity="20" effort="60" />
  </joint>
  <joint name="right_shoulder_roll_joint" type="revolute">
    <parent link="right_shoulder_pitch" />
    <child link="right_shoulder_roll" />
    <origin xyz="0 0 0" />
    <axis xyz="1 0 0" />
    <limit lower="-2.96706" upper="0.523599" velocity="20" effort="60" />
  </joint>
  <joint name="right_shoulder_yaw_joint" type="revolute">
    <parent link="right_shoulder_roll" />
    <child link="right_shoulder_yaw" />
    <origin xyz="0 0 -0.05" />
    <axis xyz="0 0 1" />
    <limit lower="-2.61799" upper="2.61799" velocity="20" effort="60" />
  </joint>
  <joint name="right_elbow_joint" type="revolute">
    <parent link="right_shoulder_yaw" />
    <child link="right_elbow" />
    <origin xyz="0 0 -0.11" />
    <axis xyz="0 1 0" />
    <limit lower="-2.53073" upper="0" velocity="20" effort="60" />
  </joint>
  <joint name="right_wrist_yaw_joint" type="revolute">
    <parent link="right_elbow" />
    <child link="right_wrist_yaw" />
    <origin xyz="0 0 -0.1" />
    <axis xyz="0 0 1" />
    <limit lower="-1.91986" upper="1.91986" velocity="20" effort="60" />
  </joint>
  <joint name="right_wrist_roll_joint" type="revolute">
    <parent link="right_wrist_yaw" />
    <child link="right_wrist_roll" />
    <origin xyz="0 0 -0.05" />
    <axis xyz="1 0 0" />
    <limit lower="-1.22173" upper="1.22173" velocity="20" effort="60" />
  </joint>
  <joint name="neck_yaw_joint" type="revolute">
    <parent link="waist_pitch" />
    <child link="neck_yaw" />
    <origin xyz="0 0 0.25" />
    <axis xyz="0 0 1" />
    <limit lower="-1.39626" upper="1.39626" velocity="20" effort="60" />
  </joint>
</robot>
