//! What the columns mean.

use super::*;
use crate::math::to_wxyz;
use crate::motion::PositionChannels;

#[test]
fn each_joint_has_its_own_channels_in_its_own_order() {
    let joints = [("0 0 0", "Yr Zr Xr Zp Xp Yp"), ("1 0 0", ""), ("1 5 0", "Zr Yp"), ("1 0 0", "")];
    let got = clip(chain(&joints, &["90 0 0 30 10 20 90 2"]));
    assert_tip(&got, &[[10.0, 23.0, 28.0]]);
    assert_eq!(got.poses.translated_joints(), [0, 2]);
    assert_eq!((got.skeleton[0].order.to_string(), got.skeleton[3].end_site), ("YZX".into(), None));
}

#[test]
fn position_channels_replace_the_offset() {
    let joints = [("0 9 0", "Xp Yp Zp"), ("0 2 0", "Xp Yp Zp")];
    let got = clip(chain(&joints, &["0 0 0 0 0 0", "0 0 0 0 2.5 0"]));
    assert_tip(&got, &[[0.0; 3], [0.0, 2.5, 0.0]]);
    assert!(got.notes.is_empty());
    assert_tip(&clip(chain(&joints[..1], &["0.1 0 0"])), &[[0.1, 0.0, 0.0]]);
    assert_tip(&clip(chain(&[("0 9 0", "Zr")], &["10"])), &[[0.0, 9.0, 0.0]]);
}

#[test]
fn position_channels_that_stay_at_zero_add_to_it() {
    let joints = [("0 9 0", "Xp Yp Zp"), ("0 2 0", "Xp Yp Zp")];
    let text = chain(&joints, &["4 0 0 0 0 0", "5 0 0 0 0.01 0"]);
    let got = clip(&text);
    assert_tip(&got, &[[4.0, 11.0, 0.0], [5.0, 11.01, 0.0]]);
    assert_eq!(codes(&got.notes), ["bvh.positions_added"]);
    assert_tip(&clip(chain(&joints[..1], &["0 0 0"])), &[[0.0, 9.0, 0.0]]);

    let rule =
        Overrides { position_channels: Some(PositionChannels::Replace), ..Overrides::default() };
    let got = &read_with(&text, &rule, &Limits::default()).unwrap()[0];
    assert_tip(got, &[[4.0, 0.0, 0.0], [5.0, 0.01, 0.0]]);
    assert!(got.notes.is_empty());
}

#[test]
fn scale_stretches_everything_below_it() {
    let joints = [("0 0 0", "Xp Yp Zp Zr Xr Yr Xs Ys Zs"), ("1 0 0", "Zr"), ("1 0 0", "")];
    let unscaled = clip(chain(&joints, &["0 0 0 0 0 0 1 0.999999 1 90"]));
    assert!(unscaled.notes.is_empty());

    let even = clip(chain(&joints, &["0 0 0 0 0 0 2 2 2 90", "0 0 0 0 0 0 2 2 2 0"]));
    assert_tip(&even, &[[2.0, 2.0, 0.0], [4.0, 0.0, 0.0]]);
    assert_eq!((even.poses.translated_joints(), even.skeleton[2].offset.x), (&[0][..], 2.0));
    assert_eq!(codes(&even.notes), ["bvh.scale_folded"]);

    // The second bone takes the root's x scale when straight, and its y scale when bent.
    let uneven = clip(chain(&joints, &["0 0 0 0 0 0 2 3 1 0", "0 0 0 90 0 0 2 3 1 90"]));
    assert_tip(&uneven, &[[4.0, 0.0, 0.0], [-3.0, 2.0, 0.0]]);
}

#[test]
fn signs_start_as_the_plain_product_and_stay_continuous_across_gaps() {
    let got = clip(chain(&[("0 0 0", "Xr")], &["200", "-160", "-1.#IND", "-159", "201"]));
    let w: Vec<f32> = got.poses.rotations.iter().map(|q| to_wxyz(q)[0]).collect();
    assert!(w[2].is_nan() && [0, 1, 3, 4].iter().all(|&frame| w[frame] < -0.17), "{w:?}");
    assert!(got.notes.is_empty());
}

#[test]
fn each_root_is_a_clip() {
    let root = |name: &str| format!("ROOT {name}\n{{\nOFFSET 0 0 0\nCHANNELS 1 Xposition\n}}\n");
    let roots = ["actor", "ball", "actor"].map(root).concat();
    let clips =
        read(format!("HIERARCHY\n{roots}MOTION\nFrames: 2\nFrame Time: .1\n1 2 3\n4 5 6\n"))
            .unwrap();
    let animations: Vec<_> = clips.iter().map(|clip| clip.animation.as_deref().unwrap()).collect();
    assert_eq!(animations, ["actor", "ball", "actor_2"]);
    assert_tip(&clips[1], &[[2.0, 0.0, 0.0], [5.0, 0.0, 0.0]]);
    assert_tip(&clips[2], &[[3.0, 0.0, 0.0], [6.0, 0.0, 0.0]]);
}
