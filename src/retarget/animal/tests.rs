use crate::base::Result;
use crate::math::{Quat, Vec3, angle_between};
use crate::motion::{Clip, Role};
use crate::retarget::{Options, Retargeted, Rig, StatedMap, retarget};
use crate::rig::builtin;
use crate::rig::tests::beast::{dog, horse, is_down, rearing, trotting};
use crate::rig::tests::figure::{FRAMES, conformed, disguised};
use crate::testing::assert_invariants;

fn onto(source: &Clip, rig: &Clip) -> Result<Retargeted> {
    let done =
        retarget(source, &Rig::new(rig.clone()), &StatedMap::default(), &Options::default())?;
    assert_invariants(&done.clip);
    Ok(done)
}

#[test]
fn a_horse_trots_as_a_dog_does_with_its_hooves_planted_on_the_floor() {
    let mut source = trotting(&dog());
    // On a curve, the longer body would swing its hooves over the ground.
    for (frame, pose) in source.poses.rotations.chunks_mut(dog().0.len()).enumerate() {
        pose[0] = Quat::new(Vec3::y() * 0.002 * frame as f32);
    }
    let source = conformed(source);
    for rig in [horse().still(), disguised(horse().still())].map(conformed) {
        let Retargeted { clip, report, .. } = onto(&source, &rig).unwrap();
        assert!(report.unreachable.is_empty(), "{report:?}");
        let scale = clip.body.leg_length / source.body.leg_length;
        for (leg, hoof) in clip.body.contact_points.iter().enumerate() {
            let (path, own) =
                (clip.point_path(hoof), source.point_path(&source.body.contact_points[leg]));
            let start = if is_down(leg, 0) { 0 } else { FRAMES / 2 };
            let (first, last) = (start + 2, start + FRAMES / 2 - 2);
            assert!(path[first..last].iter().all(|at| at.y.abs() < 0.005), "{}", hoof.name);
            let slide = |path: &[Vec3]| (path[last] - path[first]).norm();
            assert!(slide(&path) < scale * slide(&own) + 0.002, "{}: {}", hoof.name, slide(&path));
            assert!(path[(start + 3 * FRAMES / 4) % FRAMES].y > 0.1, "{} lifts", hoof.name);
        }
    }
}

#[test]
fn a_standing_animal_gives_the_rigs_own_stance_and_its_head_and_tail_follow() {
    let (dog, horse) = (dog(), horse());
    let (nod, lift) = (Quat::new(Vec3::x() * 0.4), Quat::new(Vec3::x() * 0.6));
    let mut raw = dog.still();
    let pose = &mut raw.poses.rotations[dog.0.len()..];
    (pose[dog.index("neck")], pose[dog.index("tail")]) = (nod, lift);
    let rig = conformed(horse.still());
    let clip = onto(&conformed(raw), &rig).unwrap().clip;
    assert!(clip.poses().rotations_at(0).iter().all(|turn| turn.angle() < 5e-3));
    assert!((clip.positions_at(0)[0].y - rig.positions_at(0)[0].y).abs() < 1e-3);
    for (name, turn) in [("n2", nod), ("head", nod), ("tail", lift), ("t4", lift)] {
        assert!(angle_between(&clip.world_rotation(1, horse.index(name)), &turn) < 5e-3, "{name}");
    }
}

#[test]
fn a_rearing_dog_makes_a_rearing_horse_whose_tail_stays_above_the_floor() {
    let horse = horse();
    let clip = onto(&conformed(rearing(&dog(), 1.2)), &conformed(horse.still())).unwrap().clip;
    let heights: Vec<f32> =
        clip.body.contact_points.iter().map(|paw| clip.point_path(paw)[5].y).collect();
    assert!(heights[0] > 1.0 && heights[2].abs() < 0.02, "{heights:?}");
    assert!((clip.world_rotation(5, 0).angle() - 1.2).abs() < 0.02);
    assert!(clip.positions_at(5).iter().all(|at| at.y > 0.0));
}

#[test]
fn an_animal_on_its_own_skeleton_moves_as_it_did() {
    let source = conformed(disguised(trotting(&dog())));
    let clip = onto(&source, &source.slice(3..9)).unwrap().clip;
    let pairs = clip.world_positions().iter().zip(source.world_positions());
    let worst = pairs.map(|(a, b)| (a - b).norm()).fold(0.0, f32::max);
    assert!(worst < 0.01, "{worst} m");
}

#[test]
fn a_person_and_an_animal_are_refused_either_way() {
    let (person, dog) = (builtin("humanoid22").unwrap(), conformed(dog().still()));
    assert!(dog.body.joint(Role::Head).is_some());
    for (source, rig, cause) in [
        (&dog, &person, "the source is a four-legged animal, and the rig is a person"),
        (&person, &dog, "the rig is a four-legged animal, and the source is a person"),
    ] {
        let error = onto(source, rig).err().unwrap();
        assert!(
            error.code() == "map.not_humanoid" && error.message().starts_with(cause),
            "{error}"
        );
    }
}
