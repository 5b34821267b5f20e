//! MJCF and URDF with the files that they name, as far as a rig; and a robot's CSV and npz.

use super::bundle::Bundle;
use super::motion::{npz_bundle, read_with, walk, zipped};
use super::{LIMITS, shipped};
use crate::base::Result;
use crate::formats::{Format, SideFile, SideFiles, robot};
use crate::motion::{Clip, Overrides};
use crate::retarget::{self, Rig};
use crate::testing::assert_invariants;

const MJCF: &str = "data/robots/miller.xml";
const URDF: &str = "data/robots/miller.urdf";

/// A bundle whose first file is the model.
pub(super) fn model(bytes: &[u8]) -> bool {
    rig(bytes).is_ok()
}

fn rig(bytes: &[u8]) -> Result<Rig> {
    let bundle = Bundle::split(bytes);
    let bytes = bundle.0.first().map(|file| file.1.to_vec()).unwrap_or_default();
    let file = SideFile { name: "model".to_owned(), bytes };
    let found = robot::read(&file, &|path, _| bundle.beside(path), &Default::default(), &LIMITS)?;
    Rig::of_robot(found).inspect(|rig| assert_invariants(&rig.clip))
}

fn text(path: &str) -> String {
    String::from_utf8(shipped(path)).expect("it is ASCII")
}

const SOLE_OBJ: &[u8] = b"v .1 .03 -.05\nv .1 -.03 -.05\nv -.05 .03 -.05\nv -.05 -.03 -.05\nv 0 0 0\nf 1 2 3\nf 2 4 5\n";
const SOLE_STL: &[u8] = b"solid a\nfacet normal 0 0 1\nouter loop\nvertex .1 .03 -.05\nvertex .1 -.03 -.05\nvertex -.05 0 -.05\nendloop\nendfacet\nendsolid a\n";

pub(super) fn mjcf_seeds() -> Vec<Vec<u8>> {
    let settings = br#"<mujoco><compiler eulerseq="ZYx" meshdir="m"/><default><joint pos="0 0 .01" ref="1"/>
        <default class="a"><geom euler="1 2 3"/></default></default><asset><mesh file="sole.obj" scale="1 1 1"/></asset>
        <equality><joint joint1="neck_yaw_joint" joint2="waist_yaw_joint" polycoef="0 0.5"/></equality></mujoco>"#;
    let rich = text(MJCF)
        .replace("<worldbody>", r#"<include file="a/b.xml"/><worldbody>"#)
        .replace(
            r#"<geom type="box" pos="0.03 0 -0.035""#,
            r#"<geom class="a" type="mesh" mesh="sole""#,
        )
        .replace(r#"name="left_knee" "#, r#"name="left_knee" xyaxes="1 0 0 0 1 0" "#)
        .replace(r#"name="right_knee" "#, r#"name="right_knee" axisangle="0 1 0 2" "#);
    let files = vec![("a.xml", rich.as_bytes()), ("a/b.xml", settings), ("m/sole.obj", SOLE_OBJ)];
    vec![Bundle(vec![("a.xml", &shipped(MJCF))]).join(), Bundle(files).join()]
}

pub(super) fn urdf_seeds() -> Vec<Vec<u8>> {
    let finger = r#"<link name="tip"/><joint name="grip" type="prismatic"><parent link="left_wrist_roll"/>
        <child link="tip"/><origin xyz="0 0 -.05" rpy="1 2 3"/><limit lower="-1" upper="1"/>
        <mimic joint="left_elbow_joint" multiplier="0.01" offset="0.02"/></joint></robot>"#;
    let rich = text(URDF)
        .replace(r#"<box size="0.16 0.07 0.03" />"#, r#"<mesh filename="package://a/sole.stl"/>"#)
        .replace("</robot>", finger);
    let files = vec![("a.urdf", rich.as_bytes()), ("sole.stl", SOLE_STL)];
    vec![Bundle(vec![("a.urdf", &shipped(URDF))]).join(), Bundle(files).join()]
}

/// A CSV, or a bundle of an npz's arrays.
pub(super) fn motion(bytes: &[u8]) -> bool {
    let (model, arrays) = (shipped(MJCF), Bundle::split(bytes));
    let overrides = Overrides { robot: Some(MJCF.into()), ..Overrides::default() };
    let read =
        |name, bytes| read_with(name, bytes, &overrides, &Bundle(vec![(MJCF, &model)])).is_ok();
    match zipped(&arrays).filter(|_| arrays.0.len() > 1) {
        Some(npz) => read(".npz", &npz),
        None => read(".csv", bytes),
    }
}

pub(super) fn motion_seeds() -> Vec<Vec<u8>> {
    let rig = rig(&mjcf_seeds()[0]).expect("the sample is sound");
    let done =
        retarget::retarget(&walk().slice(0..2), &rig, &Default::default(), &Default::default());
    let clip: Clip = done.expect("so is the walk").clip;
    let written = |name| Format::require(name).and_then(|own| own.write(&clip)).unwrap().bytes;
    vec![written(".csv"), npz_bundle(&written(".isaac.npz"), &[])]
}
